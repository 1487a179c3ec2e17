import { AdvisedError, type HailError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { maskedEnd } from "../../base/text/mask_secrets.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { shellQuote } from "../../base/text/shell_quote.ts";

/** Why ssh ended before any output came from the far side. */
export interface SshFailure {
  readonly error: HailError;
  /** True where ssh's words show that it never logged in, so that nothing can have run. */
  readonly isProven: boolean;
  /** How many connections are worth trying in all. */
  readonly attempts: number;
}

export class KeyRefused extends AdvisedError {}

const AFTER_LOGIN = /^.*(?:client_loop|Read from remote host|Connection to \S+ closed|not responding).*/im;
const CHANGED_HOST_KEY = /HOST IDENTIFICATION HAS CHANGED|Host key for .* has changed/i;
const UNKNOWN_HOST_KEY = /Host key verification failed/i;
const REFUSED_KEY = /^.*(?:Permission denied \(|Permission denied\.?$|Too many authentication failures).*/im;
const BAD_CONFIG =
  /^.*(?:Bad configuration option|Bad owner or permissions|Unable to negotiate|Can't open user config|percent_(?:dollar_)?expand|contains invalid characters|exec: .*not found).*/im;
const UNREACHABLE =
  /^.*(?:ssh: connect to host|could not resolve hostname|connection refused|(?:connection|operation) timed out|no route to host|network is unreachable).*/im;
const TURNED_AWAY = /^.*(?:(?:kex|ssh)_exchange_identification|^Connection closed by \S+ port).*/im;

export function explainSshFailure(host: string, diagnostics: string): SshFailure {
  const said = plainText(diagnostics);
  const target = shellQuote(host);
  const quote = (pattern: RegExp): string => excerpt(pattern.exec(said)?.[0] ?? "", 200);
  const lasting = (problem: string, advice: string, Kind = AdvisedError): SshFailure => ({
    error: new Kind("could_not_run", problem, advice),
    isProven: true,
    attempts: 1,
  });
  const passing = (message: string, attempts: number): SshFailure => ({
    error: new AdvisedError("temporary", message, `Check the connection with:\n  ssh ${target} true`),
    isProven: attempts > 1,
    attempts,
  });

  if (AFTER_LOGIN.test(said)) return passing(`the connection to ${host} broke (${quote(AFTER_LOGIN)}).`, 1);
  if (CHANGED_HOST_KEY.test(said)) {
    const fix = `If you know why, remove the old one as this shows:\n  ssh ${target} true`;
    return lasting(`the host key of ${host} has changed.`, fix);
  }
  if (UNKNOWN_HOST_KEY.test(said)) {
    const fix = `Check its fingerprint and accept it once:\n  ssh ${target} true`;
    return lasting(`the host key of ${host} is unknown.`, fix);
  }
  if (REFUSED_KEY.test(said)) {
    return lasting(
      `${host} refused the SSH key (${quote(REFUSED_KEY)}).`,
      `hail never asks for a password: load the key with ssh-add, or install it with:\n  ssh-copy-id ${target}`,
      KeyRefused,
    );
  }
  if (BAD_CONFIG.test(said)) {
    return lasting(`ssh cannot use its settings (${quote(BAD_CONFIG)}).`, "Correct ~/.ssh/config.");
  }
  if (UNREACHABLE.test(said)) return passing(`${host} is unreachable (${quote(UNREACHABLE)}).`, 2);
  // A busy sshd drops connections at random before login, so a later one is likely to get in.
  if (TURNED_AWAY.test(said)) {
    return passing(`${host} closed the connection before login (${quote(TURNED_AWAY)}).`, 7);
  }
  return passing(`the connection to ${host} failed (${maskedEnd(said, 300) || "ssh gave no reason"}).`, 1);
}
