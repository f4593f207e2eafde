/** @param {string} id */
export const short = (id) => id.slice(0, 8);

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/**
 * @param {number} amount
 * @param {string} noun
 */
export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/**
 * Writes an enum's value for people. It is only for words of our own: the server's sentences may start with a
 * branch's name, whose case must stay.
 * @param {string} value
 */
export const label = (value) => value.charAt(0) + value.slice(1).toLowerCase().replaceAll("_", " ");

/**
 * Writes a duration in its two largest units.
 * @param {number} ms
 */
export function duration(ms) {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const parts = [
    { unit: "d", amount: Math.floor(seconds / 86_400) },
    { unit: "h", amount: Math.floor(seconds / 3600) % 24 },
    { unit: "m", amount: Math.floor(seconds / 60) % 60 },
    { unit: "s", amount: seconds % 60 },
  ];
  const first = parts.findIndex((part) => part.amount > 0);
  if (first < 0) return "0s";
  const shown = parts.slice(first, first + 2).filter((part) => part.amount > 0);
  return shown.map((part) => part.amount + part.unit).join(" ");
}

const dateTimeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {string | number} time */
export const dateTime = (time) => dateTimeFormat.format(new Date(time));

/**
 * Quotes a word for a suggested command, so that pasting the command runs nothing else.
 * @param {string} word
 */
export const shellWord = (word) => (/^[\w@%+:,./][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** @param {string} uri */
export const commitOf = (uri) => uri.slice(uri.lastIndexOf("/") + 1);

/** @param {number} share */
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);
