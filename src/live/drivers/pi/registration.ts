import { countAt, type JsonObject, stringAt, valueAt } from "../../../base/text/json.ts";
import { shortHash } from "../../../base/text/short_ids.ts";
import { VERSION } from "../../../runner/self.ts";
import type { FoundSession } from "../../driver.ts";
import { namePart } from "../../names.ts";

const OLDEST_EXTENSION = "0.8.0";

/** What a session says of itself in its first frame. */
export interface Registration {
  readonly found: FoundSession;
  /** The cursor of its conversation's last entry. */
  readonly length: number;
}

function isRecent(version: string): boolean {
  const [numbers] = /^\d+\.\d+\.\d+/.exec(version) ?? [];
  return numbers !== undefined && numbers.localeCompare(OLDEST_EXTENSION, "en", { numeric: true }) >= 0;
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
  const name = `${namePart(project) || "pi"}/${namePart(work) || "pi"}`;
  const isNamedForSharing = identity === undefined
    ? name === `${project}/${work}`
    : identity === "hail" || identity === "proj";
  // The extension may keep one id over several conversations.
  const conversation = stringAt(args, "piSessionId") ?? id;
  const [share, length = 0] = [valueAt(args, "share"), countAt(args, "cursor")];
  const found: FoundSession = {
    id: conversation === id ? id : `${id}-${shortHash(conversation.slice(0, 200))}`,
    instance: stringAt(args, "process")?.slice(0, 200) ?? id,
    isNew: valueAt(args, "isNew") === true,
    followsUnshare: valueAt(args, "followsUnshare") === true,
    program: "pi",
    dir: stringAt(args, "dir") ?? "",
    pid: countAt(args, "pid"),
    name,
    tmux: isNamedForSharing ? { session: name } : undefined,
    status: valueAt(args, "busy") === true ? "busy" : "idle",
    share: typeof share === "boolean" ? share : undefined,
    since: Math.min(countAt(args, "since") ?? length, length),
  };
  return { found, length };
}
