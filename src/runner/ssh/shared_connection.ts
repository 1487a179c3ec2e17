import { isPrivateFolder, shortSocketFolder, statOrNothing } from "../../base/files.ts";
import { shortHash } from "../../base/text/short_ids.ts";
import { type Environment, hailHome, isWindows, userHome } from "../../config/environment.ts";
import type { Remote } from "../job.ts";

// macOS allows 104 bytes with the closing NUL, and ssh first binds the path with 17 more.
const LONGEST_SOCKET_PATH = 86;

/**
 * The socket of the connection that calls to this host share, or undefined if they cannot share one.
 * It goes by the alias: ssh's own `%C` is the same for two aliases of one account, and would let a pinned
 * key's calls ride the full key's connection. An edit of the SSH config starts a new connection.
 */
export function controlSocket(remote: Remote, environment: Environment): string | undefined {
  // OpenSSH for Windows cannot share connections.
  if (!remote.reuseConnection || isWindows(environment)) return undefined;
  const home = hailHome(environment);
  const configEdited = statOrNothing(`${userHome(environment)}/.ssh/config`)?.mtime;
  const name = shortHash(JSON.stringify([home, remote.host, remote.isPinned, configEdited]));
  // ssh gives spaces, quotes, `%` and `$` in the path a meaning.
  const folder = [`${home}/ssh`, shortSocketFolder()].find((at) =>
    /^[\w./@+-]+$/.test(at) && `${at}/${name}`.length <= LONGEST_SOCKET_PATH && isPrivateFolder(at)
  );
  return folder && `${folder}/${name}`;
}

export function isShared(socket: string | undefined): socket is string {
  return socket !== undefined && statOrNothing(socket) !== undefined;
}
