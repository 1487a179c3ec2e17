/** A diff of about that many bytes, in which every line is different. */
export function largeDiff(bytes = 500_000, mark = "cart") {
  const lines = [];
  for (let size = 0, i = 0; size < bytes; size += lines.at(-1).length, i++) {
    lines.push(
      `diff --git a/src/${mark}_${i}.ts b/src/${mark}_${i}.ts\n--- a/src/${mark}_${i}.ts\n+++ b/src/${mark}_${i}.ts\n` +
        `@@ -1,2 +1,2 @@\n const token = await getToken(user${i});\n-const total = price * ${i};\n+const total = prix_é * ${
          i + 1
        };\n`,
    );
  }
  return lines.join("");
}
