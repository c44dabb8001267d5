# Hermes's hooks, one for each $0. It prints nothing while it works, so they write their events
# into the pipe $files/events. $files, $guard and the function `json` are set above this text.
# shellcheck disable=SC2154
event=$(command -p cat)

tell() { printf '%s\n' "$1" 1<>"$files/events"; }

refuse() {
    printf '{"decision": "block", "reason": %s}\n' "$(json "$1" | command -p tr -d '[:cntrl:]')"
    tell "{\"refused\": $event}"
}

case $0 in
prompt) command -p cat "$files/prompt.json" ;;
refuse) refuse "This role may only read." ;;
screen) said=$(printf '%s' "$event" | /bin/sh -c "$guard" 2>&1) || refuse "$said" ;;
*) tell "$event" ;;
esac
