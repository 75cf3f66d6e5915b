#!/bin/sh
# Runs lendeye with small real models, in a network namespace that has only loopback.
# Arguments go to go test. The first run fetches several GB of programs and weights.
set -eu
cd "$(dirname "$0")"

cache=${XDG_CACHE_HOME:-$HOME/.cache}/lendeye-tests
for program in micromamba python3 npm ffmpeg unshare ip; do
	command -v $program >/dev/null || { echo "These tests need Linux, with $program on PATH." >&2; exit 1; }
done

# once NAME COMMAND... runs a step unless it has succeeded before with the same arguments.
once() {
	stamp=$cache/$1.done
	shift
	[ "$(cat "$stamp" 2>/dev/null)" != "$*" ] || return 0
	echo "Running $*"
	"$@"
	echo "$*" >"$stamp"
}
conda() { folder=$1; shift; micromamba create -y -q -p "$cache/$folder" -c conda-forge "$@"; }
pip() {
	python=$cache/$1/bin/python
	[ -x "$python" ] || python3 -m venv "$cache/$1"
	shift
	"$cache/python/bin/uv" pip install --quiet --python "$python" "$@"
}
fetch() { "$cache/python/bin/hf" download --quiet "$1" --local-dir "$cache/weights/${1#*/}"; }

mkdir -p "$cache"
[ -x "$cache/python/bin/uv" ] || { python3 -m venv "$cache/python" && "$cache/python/bin/pip" install --quiet uv; }
once llama conda llama 'llama.cpp=9222=cpu*'
once ollama conda ollama 'ollama=0.24.0=cpu*' # apart, or it loads llama.cpp's libraries
once torch conda torch python=3.12 pytorch-cpu 'torchvision=*=cpu*'
once transformers pip torch 'transformers[serving]==5.27.1' librosa python-multipart
once python pip python huggingface_hub gguf==0.19.0 safetensors ml_dtypes \
	openai==3.77.0 anthropic==2.25.0
once litellm pip litellm 'litellm[proxy]==1.108.36'
# Open WebUI wants PyTorch only for embeddings of its own, which would bring gigabytes of CUDA.
echo 'torch; sys_platform == "none"' >"$cache/no-torch.txt"
once webui pip webui --override "$cache/no-torch.txt" open-webui==0.12.4
once sdks npm install --prefix "$cache/sdks" --ignore-scripts --no-audit --no-fund --loglevel error \
	openai@7.83.0 @anthropic-ai/sdk@1.25.0
once whisper fetch openai/whisper-tiny
for model in SmolLM2-135M-Instruct SmolVLM-256M-Instruct; do
	once $model fetch HuggingFaceTB/$model
	[ "$cache/weights/$model/model.gguf" -nt convert.py ] || "$cache/python/bin/python" convert.py "$cache/weights/$model"
done

go mod download
isolate=-rn
[ "$(id -u)" != 0 ] || isolate=-n
LENDEYE_REAL_MODELS=$cache exec nice unshare $isolate sh -c 'ip link set lo up && exec go test -count=1 -timeout 60m -v . "$@"' - "$@"
