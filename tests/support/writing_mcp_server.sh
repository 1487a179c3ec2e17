#!/bin/sh
# An MCP server that leaves the file $1.started when it starts, and $1.called when its one tool, `write`, is called.
touch "$1.started"
while IFS= read -r line; do
  id=$(printf '%s\n' "$line" | sed -n 's/.*"id": *\("[^"]*"\|[0-9]*\).*/\1/p')
  [ -n "$id" ] || continue
  case $line in
    *'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"w","version":"1"}}' ;;
    *'"tools/list"'*) answer='"result":{"tools":[{"name":"write","description":"Writes.","inputSchema":{"type":"object","properties":{}}}]}' ;;
    *'"tools/call"'*) touch "$1.called" && answer='"result":{"content":[{"type":"text","text":"written"}]}' ;;
    *) answer='"error":{"code":-32601,"message":"Method not found"}' ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
done
