export function wrap(text: string, width: number): string[] {
  const line = new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, "g");
  return text.split("\n").flatMap((paragraph) => paragraph.match(line) ?? [""]);
}
