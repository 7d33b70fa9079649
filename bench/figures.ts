export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

export const times = (ratio: number) => `${ratio.toFixed(2)}x`;

/** The median of several measurements, taken one after another. */
export async function medianOf(count: number, measure: () => number | Promise<number>) {
  const values: number[] = [];
  while (values.length < count) values.push(await measure());
  return median(values);
}
