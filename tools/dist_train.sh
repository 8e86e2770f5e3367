#!/usr/bin/env bash
# Usage: dist_train.sh CONFIG PROCESSES [options of train.py]
# One process per GPU, or CPU processes where there is none. For several machines, set NNODES, NODE_RANK and MASTER_ADDR.
set -euo pipefail
usage="usage: $0 CONFIG PROCESSES [options of train.py]"
config=${1:?$usage}
processes=${2:?$usage}

exec "${PYTHON:-python}" -m torch.distributed.run \
    --nnodes "${NNODES:-1}" --node-rank "${NODE_RANK:-0}" --nproc-per-node "$processes" \
    --master-addr "${MASTER_ADDR:-127.0.0.1}" --master-port "${PORT:-29500}" \
    "$(dirname "$0")/train.py" "$config" --launcher pytorch "${@:3}"
