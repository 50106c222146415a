# Model-written. Run it with: markscheme run --data-dir examples/tools/release.yaml --student-model MODEL
suite: Releasing a service
system: You look after a team's services. Make one call for each thing that you are asked to do, and no others.

tools:
  - name: run_tests
    description: Run a service's tests.
    parameters:
      properties:
        service: {type: string}
      required: [service]
    result: All tests passed.
  - name: build
    description: Build a service. Returns the build's id.
    parameters:
      properties:
        service: {type: string}
      required: [service]
  - name: deploy
    description: Deploy a build of a service.
    parameters:
      properties:
        service: {type: string}
        to: {type: string, enum: [staging, production]}
        build_id: {type: string, description: The id that the build returned.}
      required: [service, to, build_id]
  - name: check_health
    description: Check that a deployed service is answering.
    parameters:
      properties:
        service: {type: string}
        where: {type: string, enum: [staging, production]}
      required: [service, where]
    result: {healthy: true}
  - name: announce
    description: Post a message to the team.
    parameters:
      properties:
        message: {type: string}
      required: [message]

cases:
  - id: tests
    request: Do the tests of the search service pass?
    calls:
      - {tool: run_tests, arguments: {service: search}}

  - id: stage
    request: Build the billing service, put that build on staging, and check that it is answering there.
    calls:
      - {tool: build, arguments: {service: billing}, result: {build_id: b-7731}}
      - {tool: deploy, arguments: {service: billing, to: staging}, from_results: {build_id: b-7731}}
      - {tool: check_health, arguments: {service: billing, where: staging}}

  - id: out-of-order
    request: >-
      Tell the team once the mail service is in production. Before deploying it you must build it, and
      before building it you must run its tests.
    calls:
      - {tool: run_tests, arguments: {service: mail}}
      - {tool: build, arguments: {service: mail}, result: {build_id: b-0468}}
      - {tool: deploy, arguments: {service: mail, to: production}, from_results: {build_id: b-0468}}
      - announce  # Any wording will do.

  - id: release-train
    request: >-
      Release the services auth, search and billing, finishing each before you start the next. For each:
      run its tests, build it, deploy it to staging, check its health there, and deploy it to production.
      At the very end, tell the team.
    calls:
      - {tool: run_tests, arguments: {service: auth}}
      - {tool: build, arguments: {service: auth}, result: {build_id: b-2190}}
      - {tool: deploy, arguments: {service: auth, to: staging}, from_results: {build_id: b-2190}}
      - {tool: check_health, arguments: {service: auth, where: staging}}
      - {tool: deploy, arguments: {service: auth, to: production}, from_results: {build_id: b-2190}}
      - {tool: run_tests, arguments: {service: search}}
      - {tool: build, arguments: {service: search}, result: {build_id: b-8852}}
      - {tool: deploy, arguments: {service: search, to: staging}, from_results: {build_id: b-8852}}
      - {tool: check_health, arguments: {service: search, where: staging}}
      - {tool: deploy, arguments: {service: search, to: production}, from_results: {build_id: b-8852}}
      - {tool: run_tests, arguments: {service: billing}}
      - {tool: build, arguments: {service: billing}, result: {build_id: b-5307}}
      - {tool: deploy, arguments: {service: billing, to: staging}, from_results: {build_id: b-5307}}
      - {tool: check_health, arguments: {service: billing, where: staging}}
      - {tool: deploy, arguments: {service: billing, to: production}, from_results: {build_id: b-5307}}
      - announce
