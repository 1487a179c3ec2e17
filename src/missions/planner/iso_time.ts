const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/;

/** Unix seconds for an ISO 8601 date or time. One without a zone is in this machine's. */
export function parseIsoTime(text: string): number | undefined {
  const [, day, time = "00:00", zone = ""] = ISO_TIME.exec(text) ?? [];
  // Date.parse would take 30 February as a day in March.
  if (!day || !new Date(day).toJSON()?.startsWith(day)) return undefined;
  const seconds = Date.parse(`${day}T${time}${zone}`) / 1000;
  return Number.isNaN(seconds) ? undefined : seconds;
}
