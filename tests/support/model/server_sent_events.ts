/** An event named after its `type`, as the Messages and Responses APIs send them. */
export function namedEvent(type: string, fields: object = {}): string {
  return `event: ${type}\n${dataEvent(JSON.stringify({ type, ...fields }))}`;
}

export function dataEvent(data: string): string {
  return `data: ${data}\n\n`;
}
