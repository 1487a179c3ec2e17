// English keywords, which any other wording gets past. So they are shown to the person, and decide nothing.

const RISKS = {
  publish_external: /\b(?:publish|post|tweet|deploy|release)\b/i,
  send_message: /\b(?:send|write)\b.{0,40}\b(?:message|dm|sms)\b|\b(?:slack|telegram|whatsapp|discord)\b/i,
  send_email: /\be-?mails?\b/i,
  delete: /\b(?:delete|remove|erase|wipe|drop|rm)\b/i,
  payment: /\b(?:pay|payment|buy|purchase|refund|checkout)\b/i,
  git_push: /\bpush\b/i,
  credential_change: /\b(?:passwords?|credentials?|secrets?|api[ _-]?keys?|tokens?)\b/i,
};

export function risksIn(message: string): string[] {
  return Object.entries(RISKS).filter(([, pattern]) => pattern.test(message)).map(([name]) => name);
}
