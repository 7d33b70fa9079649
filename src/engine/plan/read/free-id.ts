/** Counts up the id's last number, keeping its padding: `T007` gives `T008`. */
export function nextFreeId(id: string, taken: { has(id: string): boolean }): string {
  const [, before = id, digits = '1', after = ''] = /^(.*?)(\d+)(\D*)$/.exec(id) ?? [];
  for (let number = BigInt(digits) + 1n; ; number++) {
    const candidate = before + String(number).padStart(digits.length, '0') + after;
    if (!taken.has(candidate)) return candidate;
  }
}
