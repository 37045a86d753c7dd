/** The least cosine between two texts' words, each weighted by its rarity, at which they count as alike. */
const leastLikeness = 0.2;
/** A word leads to its latest texts only, so that a look-up costs the same however many there are. */
const latestPerWord = 20;
/** A text says early what it is about. */
const mostWords = 60;

interface Entry<T> {
  words: string[];
  value: T;
}

/** Finds the texts that resemble another. Nothing is indexed until the first look-up, which most commands never make. */
export class SimilarTexts<T> {
  readonly #wordsOf: (text: string) => string[];
  readonly #waiting: { text: string; value: T }[] = [];
  /** For each word, the entries that have it, oldest first. */
  readonly #holders = new Map<string, Entry<T>[]>();
  #size = 0;

  constructor(wordsOf: (text: string) => string[]) {
    this.#wordsOf = (text) => wordsOf(text).slice(0, mostWords);
  }

  add(text: string, value: T): void {
    this.#waiting.push({ text, value });
  }

  /** The closest first, and of equals the latest. */
  like(text: string): T[] {
    this.#index();
    const asked = this.#wordsOf(text);
    const isAsked = new Set(asked);
    const own = this.#weight(asked);
    const near = new Set(asked.flatMap((word) => this.#holders.get(word)?.slice(-latestPerWord).reverse() ?? []));
    return [...near]
      .map(({ words, value }) => {
        const shared = this.#weight(words.filter((word) => isAsked.has(word)));
        return { value, likeness: shared / Math.sqrt(own * this.#weight(words)) };
      })
      .filter(({ likeness }) => likeness >= leastLikeness)
      .sort((a, b) => b.likeness - a.likeness)
      .map(({ value }) => value);
  }

  #index(): void {
    for (const { text, value } of this.#waiting.splice(0)) {
      const entry = { words: this.#wordsOf(text), value };
      this.#size += 1;
      for (const word of entry.words) {
        const holders = this.#holders.get(word) ?? [];
        holders.push(entry);
        this.#holders.set(word, holders);
      }
    }
  }

  /** The sum of the squares of the words' rarities. */
  #weight(words: string[]): number {
    return words.reduce((sum, word) => sum + Math.log(1 + this.#size / (this.#holders.get(word)?.length ?? 1)) ** 2, 0);
  }
}
