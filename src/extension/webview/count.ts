export const count = (howMany: number, noun: string) =>
  `${howMany} ${noun}${howMany === 1 ? '' : 's'}`;
