import type { Database, Statement } from 'better-sqlite3';
import type {
  Change,
  Collection,
  CollectionSpec,
  Condition,
  Document,
  Filter,
  FindOptions,
  Scalar,
} from '../collection.js';
import { applyChange } from './change.js';
import type { GroupCommit } from './group-commit.js';

type Bound = string | number | null;
type Row = Record<string, unknown>;

/** Each limit and offset makes another. */
const MAX_STATEMENTS = 200;
const TESTS = { gt: '> ?', gte: '>= ?', lt: '< ?', lte: '<= ?', in: 'IN (SELECT value FROM json_each(?))' } as const;

export class SqliteCollection<T extends Document> implements Collection<T> {
  private readonly statements = new Map<string, Statement<[Bound[]]>>();
  private readonly types: Map<string, unknown>;
  private readonly fields: string[];
  private readonly table: string;
  private readonly getSql: string;
  private readonly insertSql: string;

  constructor(
    private readonly db: Database,
    private readonly commits: GroupCommit,
    spec: CollectionSpec<T>,
  ) {
    this.types = new Map(Object.entries({ ...spec.fields, id: 'string' }));
    this.fields = [...this.types.keys()];
    this.table = `"${spec.name}"`;
    this.getSql = `SELECT _doc FROM ${this.table} WHERE id = ?`;
    this.insertSql =
      `INSERT INTO ${this.table} (_doc, ${this.fields.map((field) => this.column(field)).join(', ')}) ` +
      `VALUES (?${', ?'.repeat(this.fields.length)}) ON CONFLICT (id) DO NOTHING`;
  }

  insert(document: T): Promise<boolean> {
    return this.commits.write(() => this.insertNow(document));
  }

  async get(id: string): Promise<T | undefined> {
    return parsed(this.statement(this.getSql).get([operand('id', id)]));
  }

  async find<P extends keyof T & string>(
    filter: Filter<T>,
    { sort, limit = -1, skip = 0, project }: FindOptions<T, P> = {},
  ): Promise<Pick<T, P | 'id'>[]> {
    const [where, values] = this.where(filter);
    const columns = project && this.columnsFor(project);
    const rows = this.statement(
      `SELECT ${columns ?? '_doc'} FROM ${this.table}${where}${sort ? this.order(sort) : ''} ` +
        // SQLite plans a statement again on every run when its limit is a parameter.
        `LIMIT ${Math.trunc(limit)} OFFSET ${Math.trunc(skip)}`,
    ).all(values) as Bound[][];
    const found: Row[] = [];
    for (const row of rows) {
      if (project && columns) found.push(fromColumns(row, project));
      else found.push(project ? pick(parsed(row) as Row, project) : (parsed(row) as Row));
    }
    return found as Pick<T, P | 'id'>[];
  }

  async count(filter: Filter<T>): Promise<number> {
    const [where, values] = this.where(filter);
    return (this.statement(`SELECT count(*) FROM ${this.table}${where}`).get(values) as [number])[0];
  }

  update(filter: Filter<T>, change: Change<T>, options?: { upsert?: boolean }): Promise<T | undefined> {
    return this.commits.write(() => {
      const document = this.first(filter);
      if (!document) return options?.upsert ? this.upsertNow(filter, change) : undefined;
      const row = document as unknown as Row;
      const before: unknown[] = [];
      for (const field of this.fields) before.push(row[field]);
      applyChange(document, change);
      const values: Bound[] = [JSON.stringify(document)];
      let assignments = '';
      let index = 0;
      for (const field of this.fields) {
        // Naming an unchanged column would still rewrite its indexes.
        if (row[field] === before[index++]) continue;
        assignments += `, "${field}" = ?`;
        values.push(bind(row[field] as Scalar));
      }
      values.push(document.id);
      this.statement(`UPDATE ${this.table} SET _doc = ?${assignments} WHERE id = ?`).run(values);
      return document;
    });
  }

  delete(filter: Filter<T>): Promise<number> {
    return this.commits.write(() => {
      const [where, values] = this.where(filter);
      return this.statement(`DELETE FROM ${this.table}${where}`).run(values).changes;
    });
  }

  private insertNow(document: T): boolean {
    const values: Bound[] = [JSON.stringify(document)];
    for (const field of this.fields) values.push(bind((document as unknown as Row)[field] as Scalar));
    return this.statement(this.insertSql).run(values).changes === 1;
  }

  private upsertNow(filter: Filter<T>, change: Change<T>): T | undefined {
    if (typeof filter.id !== 'string') throw new Error('an upsert must filter on one id');
    const equalities = Object.entries(filter).filter(([, value]) => typeof value !== 'object');
    const document = Object.fromEntries(equalities) as unknown as T;
    applyChange(document, change);
    return this.insertNow(document) ? document : undefined;
  }

  private first(filter: Filter<T>): T | undefined {
    const [where, values] = this.where(filter);
    return parsed(this.statement(`SELECT _doc FROM ${this.table}${where} LIMIT 1`).get(values));
  }

  private where(filter: Filter<T>): [sql: string, values: Bound[]] {
    let sql = '';
    const values: Bound[] = [];
    for (const field in filter) {
      const test = filter[field as keyof Filter<T>] as Scalar | Condition;
      const column = this.column(field);
      if (typeof test !== 'object') {
        sql += ` ${sql ? 'AND' : 'WHERE'} ${column} = ?`;
        values.push(operand(field, test));
        continue;
      }
      for (const [operator, value] of Object.entries(test)) {
        sql += ` ${sql ? 'AND' : 'WHERE'} ${column} `;
        if (operator === 'exists') sql += value ? 'IS NOT NULL' : 'IS NULL';
        else {
          sql += TESTS[operator as keyof typeof TESTS];
          values.push(operand(field, operator === 'in' ? JSON.stringify(value) : value));
        }
      }
    }
    return [sql, values];
  }

  private order(sort: Record<string, 'asc' | 'desc' | undefined>): string {
    let sql = '';
    for (const field in sort)
      sql += `${sql ? ',' : ' ORDER BY'} ${this.column(field)}${sort[field] === 'desc' ? ' DESC' : ''}`;
    return sql;
  }

  /** Columns spare parsing the document, but cannot tell a boolean from a number. */
  private columnsFor(fields: string[]): string | undefined {
    let sql = 'id';
    for (const field of fields) {
      if ((this.types.get(field) ?? 'boolean') === 'boolean') return undefined;
      sql += `, "${field}"`;
    }
    return sql;
  }

  private column(field: string): string {
    if (!this.types.has(field)) throw new Error(`${this.table} does not declare the field "${field}"`);
    return `"${field}"`;
  }

  private statement(sql: string): Statement<[Bound[]]> {
    let statement = this.statements.get(sql);
    if (!statement) {
      if (this.statements.size >= MAX_STATEMENTS) this.statements.clear();
      statement = this.db.prepare<[Bound[]]>(sql);
      // A row is far quicker to build as a list than as an object.
      if (statement.reader) statement.raw();
      this.statements.set(sql, statement);
    }
    return statement;
  }
}

function bind(value: Scalar | undefined): Bound {
  return typeof value === 'boolean' ? Number(value) : (value ?? null);
}

function operand(field: string, value: Scalar | undefined): Bound {
  // Skipping the term would silently widen an update or a delete.
  if (value === undefined) throw new Error(`the filter has no value for "${field}"`);
  return bind(value);
}

function parsed<T>(row: unknown): T | undefined {
  return row === undefined ? undefined : JSON.parse((row as [string])[0]);
}

function pick(document: Row, fields: string[]): Row {
  const picked: Row = { id: document.id };
  for (const field of fields) if (document[field] != null) picked[field] = document[field];
  return picked;
}

function fromColumns(row: Bound[], fields: string[]): Row {
  const picked: Row = { id: row[0] };
  let column = 0;
  for (const field of fields) if (row[++column] != null) picked[field] = row[column];
  return picked;
}
