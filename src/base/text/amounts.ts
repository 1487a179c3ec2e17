/** "1 call", "2 calls". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** `$1.25`, or as many places as a small amount needs not to read as nothing. */
export function dollars(amount: number): string {
  const places = amount > 0 && amount < 0.1 ? Math.min(9, 1 - Math.floor(Math.log10(amount))) : 2;
  return `$${amount.toFixed(places).replace(/(\.\d\d\d*?)0+$/, "$1")}`;
}

/** As `$4.12 + 1 call of unknown cost`. */
export function costOfCalls(cost: number, unknown = 0): string {
  return dollars(cost) + (unknown ? ` + ${counted(unknown, "call")} of unknown cost` : "");
}
