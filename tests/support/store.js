// Changes a store from outside, for states that would take too long to reach, or that are damage.
import { execFileSync } from 'node:child_process';

const RUN = `import sqlite3, sys
with sqlite3.connect(sys.argv[1], timeout=60) as store:
    print(store.execute(sys.argv[2], sys.argv[3:]).fetchall())`;

/** Runs one statement on the scratch's store, and gives its rows as Python prints them. */
export const sql = (s, statement, ...values) =>
  `${execFileSync('python3', ['-c', RUN, s.home.path('store/tabhand.db'), statement, ...values])}`;
