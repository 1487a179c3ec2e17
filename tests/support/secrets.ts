const [UPPER, LOWER, DIGITS] = ["ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz", "0123456789"];
const ALPHABETS = {
  a: UPPER + LOWER + DIGITS,
  b: `${UPPER}${LOWER}${DIGITS}+/`,
  u: `${UPPER}${LOWER}${DIGITS}-_`,
  c: `${UPPER}234567`,
  h: `${DIGITS}abcdef`,
  l: UPPER + LOWER,
  s: LOWER + DIGITS,
  d: DIGITS,
};

/**
 * Makes up secrets, so that the repository holds none. In a template, `~a32` stands for 32 random characters of
 * the alphabet `a`: a for letters and digits, b for base64, u for its URL form, c for base32, h for hex, l for
 * letters, s for small letters and digits, and d for digits.
 */
export function secretMaker(seed = 1) {
  const next = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  return (template: string) =>
    template.replace(/~([abuchlsd])(\d+)/g, (_, name: keyof typeof ALPHABETS, length) => {
      const alphabet = ALPHABETS[name];
      return Array.from({ length: Number(length) }, () => alphabet[Math.floor(next() * alphabet.length)])
        .join("");
    });
}
