/** Finds the example that shares the most with a message, by the cosine of their weighted terms. */
export class ExampleIndex<T> {
  private readonly postings = new Map<string, number[]>();
  private readonly examples: { owner: T; length: number }[];

  constructor(examples: { owner: T; text: string }[]) {
    const termSets = examples.map(({ text }) => termsOf(text));
    for (const [index, terms] of termSets.entries()) {
      for (const term of terms) {
        const list = this.postings.get(term) ?? [];
        list.push(index);
        this.postings.set(term, list);
      }
    }
    this.examples = examples.map(({ owner }) => ({ owner, length: 0 }));
    for (const [index, example] of this.examples.entries()) example.length = this.lengthOf(termSets[index] ?? []);
  }

  /** Undefined unless one owner scores at least `minScore`, from 0 to 1, and beats every other. */
  closest(text: string, minScore: number): T | undefined {
    if (this.examples.length === 0) return undefined;
    const terms = termsOf(text);
    const shared = new Map<number, number>();
    for (const term of terms) {
      for (const index of this.postings.get(term) ?? [])
        shared.set(index, (shared.get(index) ?? 0) + this.weight(term) ** 2);
    }
    const length = this.lengthOf(terms);
    const [best, ...others] = [...shared]
      .flatMap(([index, sum]) => {
        const example = this.examples[index];
        return example ? { owner: example.owner, score: sum / (length * example.length) } : [];
      })
      .sort((a, b) => b.score - a.score);
    if (!best || best.score < minScore) return undefined;
    const rival = others.find(({ owner }) => owner !== best.owner);
    return rival && best.score - rival.score < 0.05 ? undefined : best.owner;
  }

  private weight(term: string): number {
    return Math.log(1 + this.examples.length / (this.postings.get(term)?.length ?? 1));
  }

  private lengthOf(terms: string[]): number {
    return Math.sqrt(terms.reduce((sum, term) => sum + this.weight(term) ** 2, 0));
  }
}

const CJK = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}';
const TERM = new RegExp(`([${CJK}]+)|(?:(?![${CJK}])[\\p{L}\\p{N}])+`, 'gu');

/** Words, and for scripts without spaces, pairs of characters. */
function termsOf(text: string): string[] {
  const terms = [...text.normalize('NFKC').toLowerCase().matchAll(TERM)].flatMap(([word, unspaced]) => {
    const characters = [...(unspaced ?? '')];
    return characters.length < 2 ? word : characters.slice(1).map((character, index) => characters[index] + character);
  });
  return [...new Set(terms)];
}
