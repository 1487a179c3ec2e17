/** One word for the tools that the programs each name in their own way. */
const VERBS: readonly (readonly [RegExp, string])[] = [
  [/^(?:bash|shell|exec|exec_command|run_shell_command|terminal)$/i, "Bash"],
  [/^(?:edit|multiedit|replace|patch|apply_patch)$/i, "Edit"],
  [/^write(?:_file)?$/i, "Write"],
  [/^read(?:_file)?$/i, "Read"],
  [/^(?:grep|grep_search|search_file_content)$/i, "Grep"],
  [/^glob$/i, "Glob"],
];

/** The name under which a person sees the tool. */
export function toolName(tool: string): string {
  return VERBS.find(([names]) => names.test(tool))?.[1] ?? tool;
}
