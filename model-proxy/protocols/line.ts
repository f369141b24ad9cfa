import type { Json } from "../json.ts";

/** Clients number a reply's parts in the order in which they start. So no part may overtake a call that is held. */
export class Line {
  readonly #places: { events?: Json[] }[] = [];

  /** Keeps a place for a call, and gives the function that puts its events there. */
  reserve(): (events: Json[]) => void {
    const place: { events?: Json[] } = {};
    this.#places.push(place);
    return (events) => {
      place.events = events;
    };
  }

  /** Adds these events at the end, and gives all that wait for no call. */
  advance(...events: Json[]): Json[] {
    if (events.length > 0) this.#places.push({ events });
    const held = this.#places.findIndex((place) => !place.events);
    return this.#places
      .splice(0, held < 0 ? this.#places.length : held)
      .flatMap((place) => place.events ?? []);
  }
}
