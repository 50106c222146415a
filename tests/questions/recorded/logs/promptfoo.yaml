evalId: eval-2vZ-2026-12-29T04:33:28
results:
  version: 3
  timestamp: '2026-12-29T04:33:28.882Z'
  prompts:
    - id: d3bcaf71c11c2678899be04d872718325f0916b3b0705e805ee29930663a42e2
      raw: '{{question}}'
      label: '{{question}}'
      provider: openai:chat:large
      metrics:
        score: 1
        testPassCount: 1
        testFailCount: 0
        testErrorCount: 1
        testCacheHitCount: 0
        assertPassCount: 1
        assertFailCount: 0
        totalLatencyMs: 138
        tokenUsage:
          prompt: 20
          completion: 5
          cached: 0
          total: 25
          numRequests: 2
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 8
            cacheCreationInputTokens: 0
          assertions:
            total: 0
            prompt: 0
            completion: 0
            cached: 0
            numRequests: 0
            completionDetails:
              reasoning: 0
              acceptedPrediction: 0
              rejectedPrediction: 0
              cacheReadInputTokens: 0
              cacheCreationInputTokens: 0
        namedScores: {}
        namedScoresCount: {}
        namedScoreWeights: {}
        cost: 0.000049999999999999996
    - id: 29a8825bd242f14386ee528d76e0e8f1e38f3c8c4047d7b2d6df7493368a17d0
      raw: 'Answer briefly: {{question}}'
      label: brief
      provider: openai:chat:large
      metrics:
        score: 1
        testPassCount: 1
        testFailCount: 0
        testErrorCount: 1
        testCacheHitCount: 0
        assertPassCount: 1
        assertFailCount: 0
        totalLatencyMs: 36
        tokenUsage:
          prompt: 20
          completion: 5
          cached: 0
          total: 25
          numRequests: 2
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 8
            cacheCreationInputTokens: 0
          assertions:
            total: 0
            prompt: 0
            completion: 0
            cached: 0
            numRequests: 0
            completionDetails:
              reasoning: 0
              acceptedPrediction: 0
              rejectedPrediction: 0
              cacheReadInputTokens: 0
              cacheCreationInputTokens: 0
        namedScores: {}
        namedScoresCount: {}
        namedScoreWeights: {}
        cost: 0.000049999999999999996
    - id: d3bcaf71c11c2678899be04d872718325f0916b3b0705e805ee29930663a42e2
      raw: '{{question}}'
      label: '{{question}}'
      provider: Small
      metrics:
        score: 0
        testPassCount: 0
        testFailCount: 1
        testErrorCount: 1
        testCacheHitCount: 0
        assertPassCount: 0
        assertFailCount: 1
        totalLatencyMs: 52
        tokenUsage:
          prompt: 20
          completion: 5
          cached: 0
          total: 25
          numRequests: 2
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 8
            cacheCreationInputTokens: 0
          assertions:
            total: 0
            prompt: 0
            completion: 0
            cached: 0
            numRequests: 0
            completionDetails:
              reasoning: 0
              acceptedPrediction: 0
              rejectedPrediction: 0
              cacheReadInputTokens: 0
              cacheCreationInputTokens: 0
        namedScores: {}
        namedScoresCount: {}
        namedScoreWeights: {}
        cost: 0
    - id: 29a8825bd242f14386ee528d76e0e8f1e38f3c8c4047d7b2d6df7493368a17d0
      raw: 'Answer briefly: {{question}}'
      label: brief
      provider: Small
      metrics:
        score: 0
        testPassCount: 0
        testFailCount: 1
        testErrorCount: 1
        testCacheHitCount: 0
        assertPassCount: 0
        assertFailCount: 1
        totalLatencyMs: 50
        tokenUsage:
          prompt: 20
          completion: 5
          cached: 0
          total: 25
          numRequests: 2
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 8
            cacheCreationInputTokens: 0
          assertions:
            total: 0
            prompt: 0
            completion: 0
            cached: 0
            numRequests: 0
            completionDetails:
              reasoning: 0
              acceptedPrediction: 0
              rejectedPrediction: 0
              cacheReadInputTokens: 0
              cacheCreationInputTokens: 0
        namedScores: {}
        namedScoresCount: {}
        namedScoreWeights: {}
        cost: 0
  results:
    - cost: 0
      error: Expected output "41" to equal "42"
      gradingResult:
        pass: false
        score: 0
        reason: Expected output "41" to equal "42"
        namedScores: {}
        tokensUsed:
          total: 0
          prompt: 0
          completion: 0
          cached: 0
          numRequests: 0
        componentResults:
          - pass: false
            score: 0
            reason: Expected output "41" to equal "42"
            assertion:
              type: equals
              value: '42'
      id: 152e6d8f-e38d-4e62-87e2-0c21e505840d
      latencyMs: 25
      namedScores: {}
      prompt:
        raw: What is 6 × 7?
        label: '{{question}}'
        config: {}
      promptId: d3bcaf71c11c2678899be04d872718325f0916b3b0705e805ee29930663a42e2
      promptIdx: 2
      provider:
        id: openai:chat:small
        label: Small
      response:
        output: '41'
        tokenUsage:
          prompt: 20
          completion: 5
          cached: 0
          total: 25
          numRequests: 1
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 8
            cacheCreationInputTokens: 0
          assertions:
            total: 0
            prompt: 0
            completion: 0
            cached: 0
            numRequests: 0
            completionDetails:
              reasoning: 0
              acceptedPrediction: 0
              rejectedPrediction: 0
              cacheReadInputTokens: 0
              cacheCreationInputTokens: 0
        cached: false
        latencyMs: 25
        finishReason: stop
        guardrails:
          flagged: false
        metadata:
          http:
            status: 200
            statusText: OK
            headers:
              content-length: '298'
              content-type: application/json
              date: Tue, 29 Dec 2026 04:33:29 GMT
              server: BaseHTTP/0.6 Python/3.11.7
      score: 0
      success: false
      testCase:
        description: Times tables
        vars: &ref_0
          question: What is 6 × 7?
          topic: Arithmetic
        metadata:
          level: 2
        assert:
          - type: equals
            value: '42'
        options: {}
      testIdx: 0
      tokenUsage:
        prompt: 20
        completion: 5
        cached: 0
        total: 25
        numRequests: 1
        completionDetails:
          reasoning: 0
          acceptedPrediction: 0
          rejectedPrediction: 0
          cacheReadInputTokens: 8
          cacheCreationInputTokens: 0
        assertions:
          total: 0
          prompt: 0
          completion: 0
          cached: 0
          numRequests: 0
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 0
            cacheCreationInputTokens: 0
      vars: *ref_0
      metadata:
        level: 2
        http:
          status: 200
          statusText: OK
          headers:
            content-length: '298'
            content-type: application/json
            date: Tue, 29 Dec 2026 04:33:29 GMT
            server: BaseHTTP/0.6 Python/3.11.7
        _promptfooFileMetadata: {}
      failureReason: 1
    - cost: 0
      error: Expected output "41" to equal "42"
      gradingResult:
        pass: false
        score: 0
        reason: Expected output "41" to equal "42"
        namedScores: {}
        tokensUsed:
          total: 0
          prompt: 0
          completion: 0
          cached: 0
          numRequests: 0
        componentResults:
          - pass: false
            score: 0
            reason: Expected output "41" to equal "42"
            assertion:
              type: equals
              value: '42'
      id: bfec73fa-bb40-4f41-b231-05c473f036b2
      latencyMs: 30
      namedScores: {}
      prompt:
        raw: 'Answer briefly: What is 6 × 7?'
        label: brief
        config: {}
      promptId: 29a8825bd242f14386ee528d76e0e8f1e38f3c8c4047d7b2d6df7493368a17d0
      promptIdx: 3
      provider:
        id: openai:chat:small
        label: Small
      response:
        output: '41'
        tokenUsage:
          prompt: 20
          completion: 5
          cached: 0
          total: 25
          numRequests: 1
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 8
            cacheCreationInputTokens: 0
          assertions:
            total: 0
            prompt: 0
            completion: 0
            cached: 0
            numRequests: 0
            completionDetails:
              reasoning: 0
              acceptedPrediction: 0
              rejectedPrediction: 0
              cacheReadInputTokens: 0
              cacheCreationInputTokens: 0
        cached: false
        latencyMs: 30
        finishReason: stop
        guardrails:
          flagged: false
        metadata:
          http:
            status: 200
            statusText: OK
            headers:
              content-length: '298'
              content-type: application/json
              date: Tue, 29 Dec 2026 04:33:29 GMT
              server: BaseHTTP/0.6 Python/3.11.7
      score: 0
      success: false
      testCase:
        description: Times tables
        vars: &ref_1
          question: What is 6 × 7?
          topic: Arithmetic
        metadata:
          level: 2
        assert:
          - type: equals
            value: '42'
        options: {}
      testIdx: 0
      tokenUsage:
        prompt: 20
        completion: 5
        cached: 0
        total: 25
        numRequests: 1
        completionDetails:
          reasoning: 0
          acceptedPrediction: 0
          rejectedPrediction: 0
          cacheReadInputTokens: 8
          cacheCreationInputTokens: 0
        assertions:
          total: 0
          prompt: 0
          completion: 0
          cached: 0
          numRequests: 0
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 0
            cacheCreationInputTokens: 0
      vars: *ref_1
      metadata:
        level: 2
        http:
          status: 200
          statusText: OK
          headers:
            content-length: '298'
            content-type: application/json
            date: Tue, 29 Dec 2026 04:33:29 GMT
            server: BaseHTTP/0.6 Python/3.11.7
        _promptfooFileMetadata: {}
      failureReason: 1
    - cost: 0.000049999999999999996
      gradingResult:
        pass: true
        score: 1
        reason: All assertions passed
        namedScores: {}
        tokensUsed:
          total: 0
          prompt: 0
          completion: 0
          cached: 0
          numRequests: 0
        componentResults:
          - pass: true
            score: 1
            reason: Assertion passed
            assertion:
              type: equals
              value: '42'
      id: d5545424-1e67-4162-ad83-62f71b42b0b6
      latencyMs: 97
      namedScores: {}
      prompt:
        raw: What is 6 × 7?
        label: '{{question}}'
        config: {}
      promptId: d3bcaf71c11c2678899be04d872718325f0916b3b0705e805ee29930663a42e2
      promptIdx: 0
      provider:
        id: openai:chat:large
        label: ''
      response:
        output: '42'
        tokenUsage:
          prompt: 20
          completion: 5
          cached: 0
          total: 25
          numRequests: 1
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 8
            cacheCreationInputTokens: 0
          assertions:
            total: 0
            prompt: 0
            completion: 0
            cached: 0
            numRequests: 0
            completionDetails:
              reasoning: 0
              acceptedPrediction: 0
              rejectedPrediction: 0
              cacheReadInputTokens: 0
              cacheCreationInputTokens: 0
        cached: false
        latencyMs: 97
        finishReason: stop
        cost: 0.000049999999999999996
        guardrails:
          flagged: false
        metadata:
          http:
            status: 200
            statusText: OK
            headers:
              content-length: '298'
              content-type: application/json
              date: Tue, 29 Dec 2026 04:33:29 GMT
              server: BaseHTTP/0.6 Python/3.11.7
      score: 1
      success: true
      testCase:
        description: Times tables
        vars: &ref_2
          question: What is 6 × 7?
          topic: Arithmetic
        metadata:
          level: 2
        assert:
          - type: equals
            value: '42'
        options: {}
      testIdx: 0
      tokenUsage:
        prompt: 20
        completion: 5
        cached: 0
        total: 25
        numRequests: 1
        completionDetails:
          reasoning: 0
          acceptedPrediction: 0
          rejectedPrediction: 0
          cacheReadInputTokens: 8
          cacheCreationInputTokens: 0
        assertions:
          total: 0
          prompt: 0
          completion: 0
          cached: 0
          numRequests: 0
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 0
            cacheCreationInputTokens: 0
      vars: *ref_2
      metadata:
        level: 2
        http:
          status: 200
          statusText: OK
          headers:
            content-length: '298'
            content-type: application/json
            date: Tue, 29 Dec 2026 04:33:29 GMT
            server: BaseHTTP/0.6 Python/3.11.7
        _promptfooFileMetadata: {}
      failureReason: 0
    - cost: 0.000049999999999999996
      gradingResult:
        pass: true
        score: 1
        reason: All assertions passed
        namedScores: {}
        tokensUsed:
          total: 0
          prompt: 0
          completion: 0
          cached: 0
          numRequests: 0
        componentResults:
          - pass: true
            score: 1
            reason: Assertion passed
            assertion:
              type: equals
              value: '42'
      id: 2471c980-b56c-4bfe-a5dc-7fb4db80ab05
      latencyMs: 13
      namedScores: {}
      prompt:
        raw: 'Answer briefly: What is 6 × 7?'
        label: brief
        config: {}
      promptId: 29a8825bd242f14386ee528d76e0e8f1e38f3c8c4047d7b2d6df7493368a17d0
      promptIdx: 1
      provider:
        id: openai:chat:large
        label: ''
      response:
        output: '42'
        tokenUsage:
          prompt: 20
          completion: 5
          cached: 0
          total: 25
          numRequests: 1
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 8
            cacheCreationInputTokens: 0
          assertions:
            total: 0
            prompt: 0
            completion: 0
            cached: 0
            numRequests: 0
            completionDetails:
              reasoning: 0
              acceptedPrediction: 0
              rejectedPrediction: 0
              cacheReadInputTokens: 0
              cacheCreationInputTokens: 0
        cached: false
        latencyMs: 13
        finishReason: stop
        cost: 0.000049999999999999996
        guardrails:
          flagged: false
        metadata:
          http:
            status: 200
            statusText: OK
            headers:
              content-length: '298'
              content-type: application/json
              date: Tue, 29 Dec 2026 04:33:29 GMT
              server: BaseHTTP/0.6 Python/3.11.7
      score: 1
      success: true
      testCase:
        description: Times tables
        vars: &ref_3
          question: What is 6 × 7?
          topic: Arithmetic
        metadata:
          level: 2
        assert:
          - type: equals
            value: '42'
        options: {}
      testIdx: 0
      tokenUsage:
        prompt: 20
        completion: 5
        cached: 0
        total: 25
        numRequests: 1
        completionDetails:
          reasoning: 0
          acceptedPrediction: 0
          rejectedPrediction: 0
          cacheReadInputTokens: 8
          cacheCreationInputTokens: 0
        assertions:
          total: 0
          prompt: 0
          completion: 0
          cached: 0
          numRequests: 0
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 0
            cacheCreationInputTokens: 0
      vars: *ref_3
      metadata:
        level: 2
        http:
          status: 200
          statusText: OK
          headers:
            content-length: '298'
            content-type: application/json
            date: Tue, 29 Dec 2026 04:33:29 GMT
            server: BaseHTTP/0.6 Python/3.11.7
        _promptfooFileMetadata: {}
      failureReason: 0
    - cost: 0
      error: |-
        API error: 400 Bad Request
        {"error":{"message":"The server is out of order."}}
      gradingResult: null
      id: 2e275bcb-24dc-468a-8572-52fff14a87e1
      latencyMs: 41
      namedScores: {}
      prompt:
        raw: What is 1 + 1?
        label: '{{question}}'
        config: {}
      promptId: d3bcaf71c11c2678899be04d872718325f0916b3b0705e805ee29930663a42e2
      promptIdx: 0
      provider:
        id: openai:chat:large
        label: ''
      response:
        error: |-
          API error: 400 Bad Request
          {"error":{"message":"The server is out of order."}}
        metadata:
          http:
            status: 400
            statusText: Bad Request
            headers:
              content-length: '53'
              content-type: application/json
              date: Tue, 29 Dec 2026 04:33:29 GMT
              server: BaseHTTP/0.6 Python/3.11.7
      score: 0
      success: false
      testCase:
        vars: &ref_4
          question: What is 1 + 1?
          expected: '2'
        assert: []
        options: {}
        metadata: {}
      testIdx: 1
      tokenUsage:
        prompt: 0
        completion: 0
        cached: 0
        total: 0
        numRequests: 1
        completionDetails:
          reasoning: 0
          acceptedPrediction: 0
          rejectedPrediction: 0
          cacheReadInputTokens: 0
          cacheCreationInputTokens: 0
        assertions:
          total: 0
          prompt: 0
          completion: 0
          cached: 0
          numRequests: 0
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 0
            cacheCreationInputTokens: 0
      vars: *ref_4
      metadata:
        http:
          status: 400
          statusText: Bad Request
          headers:
            content-length: '53'
            content-type: application/json
            date: Tue, 29 Dec 2026 04:33:29 GMT
            server: BaseHTTP/0.6 Python/3.11.7
        _promptfooFileMetadata: {}
      failureReason: 2
    - cost: 0
      error: |-
        API error: 400 Bad Request
        {"error":{"message":"The server is out of order."}}
      gradingResult: null
      id: 4897441f-be9d-498f-8c42-ba235d7b06f9
      latencyMs: 23
      namedScores: {}
      prompt:
        raw: 'Answer briefly: What is 1 + 1?'
        label: brief
        config: {}
      promptId: 29a8825bd242f14386ee528d76e0e8f1e38f3c8c4047d7b2d6df7493368a17d0
      promptIdx: 1
      provider:
        id: openai:chat:large
        label: ''
      response:
        error: |-
          API error: 400 Bad Request
          {"error":{"message":"The server is out of order."}}
        metadata:
          http:
            status: 400
            statusText: Bad Request
            headers:
              content-length: '53'
              content-type: application/json
              date: Tue, 29 Dec 2026 04:33:29 GMT
              server: BaseHTTP/0.6 Python/3.11.7
      score: 0
      success: false
      testCase:
        vars: &ref_5
          question: What is 1 + 1?
          expected: '2'
        assert: []
        options: {}
        metadata: {}
      testIdx: 1
      tokenUsage:
        prompt: 0
        completion: 0
        cached: 0
        total: 0
        numRequests: 1
        completionDetails:
          reasoning: 0
          acceptedPrediction: 0
          rejectedPrediction: 0
          cacheReadInputTokens: 0
          cacheCreationInputTokens: 0
        assertions:
          total: 0
          prompt: 0
          completion: 0
          cached: 0
          numRequests: 0
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 0
            cacheCreationInputTokens: 0
      vars: *ref_5
      metadata:
        http:
          status: 400
          statusText: Bad Request
          headers:
            content-length: '53'
            content-type: application/json
            date: Tue, 29 Dec 2026 04:33:29 GMT
            server: BaseHTTP/0.6 Python/3.11.7
        _promptfooFileMetadata: {}
      failureReason: 2
    - cost: 0
      error: |-
        API error: 400 Bad Request
        {"error":{"message":"The server is out of order."}}
      gradingResult: null
      id: 238f323d-8613-4605-bd7c-aee78b927b7a
      latencyMs: 27
      namedScores: {}
      prompt:
        raw: What is 1 + 1?
        label: '{{question}}'
        config: {}
      promptId: d3bcaf71c11c2678899be04d872718325f0916b3b0705e805ee29930663a42e2
      promptIdx: 2
      provider:
        id: openai:chat:small
        label: Small
      response:
        error: |-
          API error: 400 Bad Request
          {"error":{"message":"The server is out of order."}}
        metadata:
          http:
            status: 400
            statusText: Bad Request
            headers:
              content-length: '53'
              content-type: application/json
              date: Tue, 29 Dec 2026 04:33:29 GMT
              server: BaseHTTP/0.6 Python/3.11.7
      score: 0
      success: false
      testCase:
        vars: &ref_6
          question: What is 1 + 1?
          expected: '2'
        assert: []
        options: {}
        metadata: {}
      testIdx: 1
      tokenUsage:
        prompt: 0
        completion: 0
        cached: 0
        total: 0
        numRequests: 1
        completionDetails:
          reasoning: 0
          acceptedPrediction: 0
          rejectedPrediction: 0
          cacheReadInputTokens: 0
          cacheCreationInputTokens: 0
        assertions:
          total: 0
          prompt: 0
          completion: 0
          cached: 0
          numRequests: 0
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 0
            cacheCreationInputTokens: 0
      vars: *ref_6
      metadata:
        http:
          status: 400
          statusText: Bad Request
          headers:
            content-length: '53'
            content-type: application/json
            date: Tue, 29 Dec 2026 04:33:29 GMT
            server: BaseHTTP/0.6 Python/3.11.7
        _promptfooFileMetadata: {}
      failureReason: 2
    - cost: 0
      error: |-
        API error: 400 Bad Request
        {"error":{"message":"The server is out of order."}}
      gradingResult: null
      id: 3289e301-49db-45cc-b55d-a660a1c217f6
      latencyMs: 20
      namedScores: {}
      prompt:
        raw: 'Answer briefly: What is 1 + 1?'
        label: brief
        config: {}
      promptId: 29a8825bd242f14386ee528d76e0e8f1e38f3c8c4047d7b2d6df7493368a17d0
      promptIdx: 3
      provider:
        id: openai:chat:small
        label: Small
      response:
        error: |-
          API error: 400 Bad Request
          {"error":{"message":"The server is out of order."}}
        metadata:
          http:
            status: 400
            statusText: Bad Request
            headers:
              content-length: '53'
              content-type: application/json
              date: Tue, 29 Dec 2026 04:33:29 GMT
              server: BaseHTTP/0.6 Python/3.11.7
      score: 0
      success: false
      testCase:
        vars: &ref_7
          question: What is 1 + 1?
          expected: '2'
        assert: []
        options: {}
        metadata: {}
      testIdx: 1
      tokenUsage:
        prompt: 0
        completion: 0
        cached: 0
        total: 0
        numRequests: 1
        completionDetails:
          reasoning: 0
          acceptedPrediction: 0
          rejectedPrediction: 0
          cacheReadInputTokens: 0
          cacheCreationInputTokens: 0
        assertions:
          total: 0
          prompt: 0
          completion: 0
          cached: 0
          numRequests: 0
          completionDetails:
            reasoning: 0
            acceptedPrediction: 0
            rejectedPrediction: 0
            cacheReadInputTokens: 0
            cacheCreationInputTokens: 0
      vars: *ref_7
      metadata:
        http:
          status: 400
          statusText: Bad Request
          headers:
            content-length: '53'
            content-type: application/json
            date: Tue, 29 Dec 2026 04:33:29 GMT
            server: BaseHTTP/0.6 Python/3.11.7
        _promptfooFileMetadata: {}
      failureReason: 2
  stats:
    successes: 2
    failures: 2
    errors: 4
    tokenUsage:
      prompt: 80
      completion: 20
      cached: 0
      total: 100
      numRequests: 8
      completionDetails:
        reasoning: 0
        acceptedPrediction: 0
        rejectedPrediction: 0
        cacheReadInputTokens: 32
        cacheCreationInputTokens: 0
      assertions:
        total: 0
        prompt: 0
        completion: 0
        cached: 0
        numRequests: 0
        completionDetails:
          reasoning: 0
          acceptedPrediction: 0
          rejectedPrediction: 0
          cacheReadInputTokens: 0
          cacheCreationInputTokens: 0
    durationMs: 668
    evaluationDurationMs: 668
config:
  tags: {}
  prompts:
    - '{{question}}'
    - label: brief
      raw: 'Answer briefly: {{question}}'
  providers:
    - id: openai:chat:large
      config:
        cost: 0.000002
    - id: openai:chat:small
      label: Small
  tests:
    - description: Times tables
      vars:
        question: What is 6 × 7?
        topic: Arithmetic
      metadata:
        level: 2
      assert:
        - type: equals
          value: '42'
    - vars:
        question: What is 1 + 1?
        expected: '2'
  env: {}
  sharing: false
  outputPath:
    - promptfoo.json
    - promptfoo.jsonl
    - promptfoo.yaml
    - promptfoo.csv
  extensions: []
  metadata: {}
  evaluateOptions: {}
  basePath: /blanked
shareableUrl: null
metadata:
  promptfooVersion: 0.126.0
  nodeVersion: v24.16.0
  platform: linux
  arch: x64
  exportedAt: '2026-12-29T04:33:29.646Z'
  evaluationCreatedAt: '2026-12-29T04:33:28.882Z'
vars:
  - question
  - topic
  - expected
runtimeOptions:
  eventSource: cli
  showProgressBar: false
  repeat: 1
  maxConcurrency: 1
  cache: false
