/** The time that earns the correction. The next ends the round. */
const tolerated = 3;

/** Notices a model that goes in circles within one round. */
export class Repeats {
  readonly #met = new Set<string>();
  readonly #sinceNews = new Map<string, number>();
  #corrected = false;

  /** Anything not met before is progress and clears the counts: a test may fail the same way after each new edit. */
  note(fingerprints: string[]): 'fine' | 'correct' | 'stuck' {
    // Calls in one reply were made before any of their results was known, so they count once.
    const distinct = [...new Set(fingerprints)];
    if (distinct.some((each) => !this.#met.has(each))) this.#sinceNews.clear();
    for (const each of distinct) {
      this.#met.add(each);
      this.#sinceNews.set(each, (this.#sinceNews.get(each) ?? 0) + 1);
    }
    if (distinct.every((each) => (this.#sinceNews.get(each) ?? 0) < tolerated)) return 'fine';
    if (this.#corrected) return 'stuck';
    this.#corrected = true;
    return 'correct';
  }
}
