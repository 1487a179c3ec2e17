// A job's files travel on its stdin, so that they reach a remote machine over the job's own connection.

import { shellQuote } from "../base/text/shell_quote.ts";
import type { Job } from "./job.ts";
import filesScript from "./job_files.sh" with { type: "text" };
import folderScript from "./private_folder.sh" with { type: "text" };

/** The job with its files in front of its input, and a script that takes them from there. */
export function withFilesOnInput({ files = [], ...job }: Job): Job {
  const steps = files.map(({ name, base64 }) => `take_file ${shellQuote(name)} ${base64.length}`);
  return {
    ...job,
    input: files.map(({ base64 }) => base64).join("") + job.input,
    script: [folderScript, filesScript, ...steps, "take_rest", job.script ?? ""].join("\n"),
    sandbox: job.sandbox && { ...job.sandbox, readable: [...job.sandbox.readable, "$hail_files"] },
  };
}
