// Messages in the clerk's language, from Django's catalogue. They are text, never HTML.

const { django } = globalThis;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

/** A number in the language's style, or a name that leaves the words beside it in order. */
export function written(value) {
  if (typeof value === "number") return String(value).replace(/\B(?=(\d{3})+$)/g, django.get_format("THOUSAND_SEPARATOR"));
  return RIGHT_TO_LEFT.test(value) ? `\u2068${value}\u2069` : value;
}

function filled(message, values) {
  const shown = Object.entries(values).map(([name, value]) => [name, written(value)]);
  return django.interpolate(message, Object.fromEntries(shown), true);
}

export const gettext = (message, values = {}) => filled(django.gettext(message), values);
export const ngettext = (one, many, count) => filled(django.ngettext(one, many, count), { count });
