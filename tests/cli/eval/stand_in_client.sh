#!/bin/sh
# Stands in for the client that it is named after. It writes that client's log, in which each reply
# reports 100 prompt tokens. The words of the request are its script: `open:NAME` opens a skill.
client=${0##*/}
printf '%s\n' "$@" > "$HOME/arguments"
request=$(cat)
printf '%s\n' "$request" >> "$HOME/requests"
while [ $# -gt 0 ]; do
    case $1 in
    --session-id | --thread-source) id=$2 ;;
    --session-dir) session_directory=$2 ;;
    esac
    shift
done
time='"timestamp":"2026-01-01T00:00:00.000Z"'
case $client in
claude) log=$HOME/.claude/projects/p/$id.jsonl header='"sessionId":"'$id'"' ;;
codex) log=$HOME/.codex/sessions/2026/$id.jsonl header='"type":"session_meta","payload":{"id":"s'$$'","thread_source":"'$id'"}' ;;
gemini) log=$HOME/.gemini/tmp/p/chats/$id.jsonl header='"sessionId":"'$id'"' ;;
pi) log=$session_directory/$id.jsonl header='"type":"session","id":"'$id'"' ;;
esac
mkdir -p "${log%/*}"
write_record() { printf '{%s,%s}\n' "$time" "$1" >> "$log"; }
write_record "$header"

reply_count=0
# Logs one reply, which reads the skill named by $1 if there is one.
write_reply() {
    reply_count=$((reply_count + 1))
    key=$$-$reply_count file=/skills/${1:+$1/SKILL.md}
    case $client in
    claude)
        write_record '"type":"assistant","sessionId":"'$id'","message":{"id":"'$key'","usage":{"input_tokens":10,"cache_read_input_tokens":90},"content":[{"id":"t'$key'","name":"Read","input":{"file_path":"'$file'"}}]}'
        write_record '"type":"user","message":{"content":[{"tool_use_id":"t'$key'"}]}' ;;
    codex)
        write_record '"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"'$key'","exit_code":0,"command":["cat","'$file'"]}}'
        write_record '"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":'$reply_count',"last_token_usage":{"input_tokens":100}}}' ;;
    gemini)
        write_record '"type":"gemini","id":"'$key'","tokens":{"input":100},"toolCalls":[{"id":"t","status":"success","name":"read_file","args":{"file_path":"'$file'"}}]' ;;
    pi)
        write_record '"id":"'$key'","message":{"role":"assistant","usage":{"input":100},"content":[{"id":"t'$key'","name":"read","arguments":{"path":"'$file'"}}]}'
        write_record '"id":"r","message":{"role":"toolResult","toolCallId":"t'$key'"}' ;;
    esac
}

set -f
for word in $request; do
    case $word in
    open:*) write_reply "${word#open:}" ;;
    open-from-file) write_reply "$(cat "$HOME/choice")" ;;
    # Prints the files `stdout` and `stderr` of the home.
    print) cat "$HOME/stdout"; cat "$HOME/stderr" >&2 ;;
    exit:*) exit "${word#exit:}" ;;
    # Keeps a copy of the log, as if skillc had been killed before it deleted the original.
    copy-log) cp "$log" "$HOME/log-copy" ;;
    mention-id) printf '{"text":"\\"sessionId\\":\\"%s\\"","pattern":"%s"}\n' "$id" "$id" > "${log%/*}/other.jsonl" ;;
    signal:*) kill -s "${word#signal:}" $PPID ;;
    # Returns once two clients run at the same time.
    rendezvous)
        echo >> "$HOME/arrivals"
        until [ "$(wc -l < "$HOME/arrivals")" -ge 2 ]; do sleep 0.05; done ;;
    # Starts children that ignore SIGTERM and hold the FIFO `alive` open, one in a new session.
    fork)
        trap '' TERM
        exec 3> "$HOME/alive"
        sleep 600 &
        if command -v setsid > /dev/null; then setsid sleep 600 & fi ;;
    hang) sleep 600 ;;
    esac
done
write_reply
