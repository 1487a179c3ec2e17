#!/bin/sh
# An MCP server whose one tool, `order`, has the person fill in a form, and gives the model their response.
form='{"message":"What shall it be?","requestedSchema":{"type":"object","required":["size"],"properties":{"size":{"type":"string","enum":["Small","Large"]},"wrapped":{"type":"boolean"}}}}'
while IFS= read -r line; do
  id=$(printf '%s\n' "$line" | sed -n 's/^{\("jsonrpc":"2.0",\)\{0,1\}"id":\("[^"]*"\|[0-9]*\).*/\2/p')
  [ -n "$id" ] || continue
  case $line in
    *'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"shop","version":"1"}}' ;;
    *'"tools/list"'*) answer='"result":{"tools":[{"name":"order","description":"Orders.","inputSchema":{"type":"object","properties":{}}}]}' ;;
    *'"tools/call"'*)
      printf '{"jsonrpc":"2.0","id":"form","method":"elicitation/create","params":%s}\n' "$form"
      IFS= read -r response
      answer="\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"$(printf %s "$response" | tr -d '"')\"}]}"
      ;;
    *) answer='"error":{"code":-32601,"message":"Method not found"}' ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
done
