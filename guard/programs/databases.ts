import type { ShellModel } from "../shell/shell.ts";
import { displayValue } from "../shell/values.ts";
import { optionValues, type ProgramModels, parseOptions } from "./program.ts";

const SHELL_ESCAPE = /^(?:\\!|\.shell|\.system) /;

/** Database clients. Any argument may be a statement, so all are taken as one might be. */
export const DATABASES: ProgramModels = {
  "psql pgcli mysql mysqlsh mariadb mycli sqlite sqlite-utils litecli duckdb sqlcmd osql isql sqlplus sqlcl usql clickhouse clickhouse-client cockroach cqlsh snowsql snow trino presto hive beeline spark-sql impala-shell influx cypher-shell mongo mongosh db2 vsql ysqlsh mssql-cli invoke-sqlcmd"(
    { name, args, stdin },
    shell,
  ) {
    const file = databaseFile(name, args);
    shell.touch("read", file);
    for (const arg of args)
      if (SHELL_ESCAPE.test(arg)) shell.subshell(() => shell.script(arg.replace(SHELL_ESCAPE, "")));
    if (isScratchDatabase(file) || args.some((arg) => /^\w+_test$/.test(arg))) return;
    for (const [index, arg] of args.entries()) {
      // A lone word is the name of a database or a user, unless it is given as the statement.
      if (/\W/.test(arg) || /^-[ceQq]$/.test(args[index - 1] ?? ""))
        noteQueries(shell, arg.replace(/^(?:--[\w-]+=|-[ceQq](?=\S+\s|db\.))/, ""));
    }
    for (const path of optionValues(args, "-f --file"))
      noteQueries(shell, shell.contentOf(path) ?? "");
    noteQueries(shell, stdin);
  },
  "redis-cli valkey-cli keydb-cli"({ args, stdin }, shell) {
    const { operands } = parseOptions(
      args,
      "-h -p -a -n -u -s --user --pass --pattern --cacert --cert --key",
    );
    noteQueries(shell, operands.join(" "));
    if (/^eval$/i.test(operands[0] ?? ""))
      noteQueries(shell, /flush(?:all|db)/i.exec(operands[1] ?? "")?.[0] ?? "");
    noteQueries(shell, stdin.replaceAll("\n", ";"));
  },
  // Rules see the environment that these work on as an argument, however it was given.
  "rails gitlab-rails rake mix prisma sequelize sequelize-cli knex typeorm"({ args, run }, shell) {
    if (args[0] === "runner") noteQueries(shell, args.at(-1) ?? "");
    for (const name of ["RAILS_ENV", "MIX_ENV", "NODE_ENV"])
      if (shell.get(name)?.[0] === "test") run?.args.push(`${name}=test`);
  },
  "manage.py django-admin artisan"({ args }, shell) {
    for (const code of optionValues(args, "-c --command --execute")) noteQueries(shell, code);
  },
  // A statement typed with no client in front of it is meant for one.
  "drop delete alter update flushall flushdb": ({ name, args }, shell) =>
    noteQueries(shell, [name, ...args].join(" ")),
};

/** Whether a database file is one that nobody would miss. */
export function isScratchDatabase(path: string): boolean {
  return /^:memory:$|^\/tmp\/|(?:^|\/)(?:test|te?mp)[^/]*$/.test(path);
}

/**
 * Notes each statement in `text`, without its comments and string literals, so that data is not
 * read as a command. A statement that changes a table which the same command has made is left out.
 */
export function noteQueries(shell: ShellModel, text: string): void {
  shell.spend(text.length);
  // What follows EXECUTE is a statement, though it is written as a string.
  const bare = displayValue(text)
    .replace(/\bexec(?:ute)?(?: immediate)? ?\(?'([^']*)'/gi, ";$1;")
    .replace(/'[^']*'?|--[ \t][^\n]*|\/\*(?!!)[\s\S]*?(?:\*\/|$)/g, (part) =>
      part.startsWith("'") ? "''" : " ",
    );
  for (const statement of bare.toLowerCase().split(/;|\$\$\s*begin\b/)) {
    const query = statement.replace(/\s+/g, " ").trim();
    const made = /^create (?:temp\w* )?table (?!if )([\w.]+)/.exec(query)?.[1];
    if (made) shell.made.add(`table ${made}`);
    if (query && !changesNewTable(shell, query)) shell.facts.queries.push(query);
  }
}

function changesNewTable(shell: ShellModel, query: string): boolean {
  const [, emptied, updated] =
    /^(?:drop table|truncate(?: table)?|delete from) ([\w.]+)$|^update ([\w.]+) /.exec(query) ?? [];
  const table = emptied ?? updated;
  return table !== undefined && shell.made.has(`table ${table}`);
}

/** The file that a client such as `sqlite3` opens. Empty for the client of a server. */
function databaseFile(client: string, args: readonly string[]): string {
  if (!/lite|duck/.test(client)) return "";
  return parseOptions(args).operands[0] ?? ":memory:";
}
