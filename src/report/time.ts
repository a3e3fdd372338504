const padNumber = (value: number): string => String(value).padStart(2, "0");
const formatDate = (date: Date): string =>
  `${date.getFullYear()}-${padNumber(date.getMonth() + 1)}-${padNumber(date.getDate())}`;

/** Local time as `09:05`, or as `2027-01-08 09:05` unless `referenceMs` is on the same day. */
export function formatTime(timeMs: number, referenceMs?: number): string {
  if (Number.isNaN(timeMs)) return "--:--";
  const date = new Date(timeMs);
  const time = `${padNumber(date.getHours())}:${padNumber(date.getMinutes())}`;
  const isSameDay = referenceMs !== undefined && formatDate(new Date(referenceMs)) === formatDate(date);
  return isSameDay ? time : `${formatDate(date)} ${time}`;
}
