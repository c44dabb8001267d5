#!/bin/sh
# Codex's own sandbox would keep it from the task's files, and often cannot start in a container.
for word; do
    shift
    case $word in --sandbox=*) word=--sandbox=danger-full-access ;; esac
    set -- "$@" "$word"
done
# Harbor sets OPENAI_API_KEY and OPENAI_BASE_URL, which Codex needs under other names.
export CODEX_API_KEY="${CODEX_API_KEY:-$OPENAI_API_KEY}"
[ -z "$OPENAI_BASE_URL" ] || set -- "$@" -c model_provider=harbor -c \
    "model_providers.harbor={name='harbor',base_url='$OPENAI_BASE_URL',env_key='CODEX_API_KEY'}"
exec "$REAL_CODEX" "$@"
