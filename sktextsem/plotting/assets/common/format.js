// Number formatting.

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export const whole = (number) => WHOLE.format(number);

export const count = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;

export function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
}

/** Write a number with its sign, unless it rounds to zero. */
export function signed(number, digits) {
  const size = Math.abs(number).toFixed(digits);
  return Number(size) ? `${number < 0 ? "−" : "+"}${size}` : size;
}

/** Return what comes before item `i` of `n` in a list such as "a, b and c". */
export const listSeparator = (i, n) => (i === 0 ? "" : i === n - 1 ? " and " : ", ");
