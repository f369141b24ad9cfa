import type { JsonObject } from "../json.ts";

/** Keeps a reply's events behind any held call, as clients number parts in order of arrival. */
export class OrderedEvents {
  readonly #places: { events?: JsonObject[] }[] = [];

  /** Keeps a place for a call, and gives the function that puts its events there. */
  reserve(): (events: JsonObject[]) => void {
    const place: { events?: JsonObject[] } = {};
    this.#places.push(place);
    return (events) => {
      place.events = events;
    };
  }

  /** Adds these events at the end, and gives all that wait for no call. */
  advance(...events: JsonObject[]): JsonObject[] {
    if (events.length > 0) this.#places.push({ events });
    const held = this.#places.findIndex((place) => !place.events);
    return this.#places
      .splice(0, held < 0 ? this.#places.length : held)
      .flatMap((place) => place.events ?? []);
  }
}
