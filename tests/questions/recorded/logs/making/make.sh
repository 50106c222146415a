#!/bin/sh
# Writes the logs into the current folder. Both tools' telemetry must be off, and the network loopback only.
here=$(dirname "$0")
python3 "$here/server.py" &
trap "kill $!" EXIT
sleep 1
export OPENAI_BASE_URL=http://127.0.0.1:8123/v1 OPENAI_API_KEY=none
export LOCAL_BASE_URL=$OPENAI_BASE_URL LOCAL_API_KEY=none
cp "$here"/*.yaml "$here/inspect_tasks.py" .

for name in inspect.eval inspect.json inspect_judged.eval inspect_limited.eval inspect_cancelled.eval inspect_killed.eval; do
    "$INSPECT_PYTHON" inspect_tasks.py $name
    "$INSPECT_PYTHON" inspect_tasks.py $name keep
done

run() { "$PROMPTFOO" eval --no-table --no-progress-bar --no-share -j 1 "$@"; }
run -c grid.yaml --no-cache -o promptfoo.json promptfoo.jsonl promptfoo.yaml promptfoo.csv
run -c kinds.yaml --no-cache -o promptfoo_kinds.json
echo "Give a name for the Netherlands." > question.txt
echo Holland > answer.txt
run -c variables.yaml --no-cache -o promptfoo_variables.jsonl
run -c repeats.yaml --repeat 2 -o promptfoo_repeats.json
run -c repeats.yaml --repeat 2 -o promptfoo_cached.json
sed -i -E "s#$PWD#/blanked#g; s#/[^ (:]*/node_modules#/blanked#g" promptfoo*.*
