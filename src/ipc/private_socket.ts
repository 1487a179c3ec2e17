import {
  isPrivateFolder,
  parentFolder,
  removeIfPresent,
  shortSocketFolder,
  statOrNothing,
} from "../base/files.ts";

/** Listens on a Unix socket that only its owner can reach, in place of a stale one. */
export function listenPrivately(path: string): Deno.Listener {
  return bindPrivately(path, (path) => Deno.listen({ transport: "unix", path }));
}

/** Has `bind` make a socket at `path` that only its owner can reach. */
export function bindPrivately<Server>(path: string, bind: (path: string) => Server): Server {
  const folder = parentFolder(path);
  if (folder === shortSocketFolder() && !isPrivateFolder(folder)) {
    throw new Error("its folder is open to other users");
  }
  if (statOrNothing(path)?.isSocket) removeIfPresent(path);
  const usual = Deno.umask(0o177);
  try {
    return bind(path);
  } finally {
    Deno.umask(usual);
  }
}
