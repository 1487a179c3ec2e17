import { excerpt } from "../base/text/characters.ts";
import { type JsonObject, stringAt, valueAt } from "../base/text/json.ts";
import { plainText } from "../base/text/plain_text.ts";
import { shortHash } from "../base/text/short_ids.ts";
import { VERSION } from "../runner/self.ts";

const OLDEST_EXTENSION = "0.8.0";

/** What a session says of itself in its first frame. */
export interface Registration {
  readonly id: string;
  /** pi's own session, which may change under one id. Cursors count within it. */
  readonly conversation: string;
  readonly name: string;
  readonly dir: string;
  readonly cursor?: number;
  /** Where a transcript that is new to the daemon begins, if that is before `cursor`. */
  readonly since?: number;
  readonly isBusy: boolean;
  /** Whether the session is shared by default, because its name has the form `project/work`. */
  readonly isNamedForSharing: boolean;
  /** What the person has chosen, if they have. */
  readonly share?: boolean;
}

export function cursorIn(value: unknown, key = "cursor"): number | undefined {
  const cursor = valueAt(value, key);
  return typeof cursor === "number" && Number.isSafeInteger(cursor) && cursor >= 0 ? cursor : undefined;
}

function isRecent(version: string): boolean {
  const [numbers] = /^\d+\.\d+\.\d+/.exec(version) ?? [];
  return numbers !== undefined && numbers.localeCompare(OLDEST_EXTENSION, "en", { numeric: true }) >= 0;
}

/** A part of a name that can be typed in a shell without quotes. */
function namePart(given: string | undefined): string {
  const dashed = given?.normalize("NFC").replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "-");
  return dashed?.replace(/^-+|-+$/g, "").slice(0, 64) || "pi";
}

/** The registration, or the refusal to send back. */
export function readRegistration({ cmd, args }: JsonObject): Registration | string {
  if (cmd !== "session.register") return "unknown_command: the first frame must be session.register";
  if (!isRecent(stringAt(args, "extensionVersion") ?? "")) {
    return `version_mismatch: daemon ${VERSION} requires extension >= ${OLDEST_EXTENSION}`;
  }
  const [id = "", project, work, identity] = ["sessionId", "project", "work", "identity"].map((key) =>
    stringAt(args, key)
  );
  if (!/^[^\p{Cc}]{1,200}$/u.test(id)) return "invalid_args: sessionId must be 1 to 200 characters";
  const name = `${namePart(project)}/${namePart(work)}`;
  const share = valueAt(args, "share");
  return {
    id,
    conversation: shortHash(stringAt(args, "piSessionId")?.slice(0, 200) ?? id),
    name,
    dir: excerpt(plainText(stringAt(args, "dir") ?? ""), 1000),
    cursor: cursorIn(args),
    since: cursorIn(args, "since"),
    isBusy: valueAt(args, "busy") === true,
    isNamedForSharing: identity === undefined
      ? name === `${project}/${work}`
      : identity === "hail" || identity === "proj",
    share: typeof share === "boolean" ? share : undefined,
  };
}

export function threadOf(name: string): string {
  return `live-${name.replace(/[^\w-]+/g, "-").slice(0, 27)}-${shortHash(name).slice(-6)}`;
}
