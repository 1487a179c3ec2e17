import { HailError } from "../../base/errors.ts";
import { removeIfPresent } from "../../base/files.ts";
import { excerpt } from "../../base/text/characters.ts";
import { isName } from "../../config/names.ts";
import { removeAgent } from "../edit_config.ts";
import { keysFileOn, setLine } from "./authorized_keys.ts";
import { findKey } from "./key.ts";
import { pinNames } from "./names.ts";
import { pinnedHost, setBlock } from "./ssh_config.ts";
import { inSteps, type Work } from "./step.ts";

/** Revokes first, and deletes the key last: without it, nothing would tell its line from another machine's. */
export async function undoPin(name: string, work: Work): Promise<void> {
  const { report, services: { config, environment, warn } } = work;
  const notPinned = new HailError(
    "not_found",
    `"${excerpt(name, 40)}" has no pinned key to undo. See: hail list`,
  );
  if (!isName(name)) throw notPinned;
  const names = pinNames(name, environment);
  const key = await findKey(names.keyPath, work);
  const installedOn = pinnedHost(names);
  const host = installedOn ?? config.agents.get(name)?.host;
  const hasEntry = config.agents.get(names.entry)?.pinnedTo === name;
  if (!key && !installedOn && !hasEntry) throw notPinned;

  await inSteps("Run this again to go on.", async () => {
    if (key && await setLine(host, names, { key, line: "" }, work)) {
      report(`removed the key's line from ${keysFileOn(host)}`);
    } else if (key) report(`found no line of the key in ${keysFileOn(host)}`);
    else {warn(
        `${names.keyPath} is gone. Remove the line that ends in ${names.alias} from ${keysFileOn(host)}.`,
      );}
    if (hasEntry) {
      await removeAgent(config.path, names.entry);
      report(`removed the agent ${names.entry} from ${config.path}`);
    }
    if (await setBlock(names, [])) report(`removed the alias ${names.alias} from ${names.sshConfig}`);
    [names.keyPath, `${names.keyPath}.pub`].forEach(removeIfPresent);
    if (key) report(`removed the key ${names.keyPath}`);
  });
}
