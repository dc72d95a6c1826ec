import { type Check, CHECKS, type Fault, type FaultCode, FAULTS } from './faults.ts';

export interface Finding extends Fault {
  readonly code: FaultCode;
  readonly evidence: readonly string[];
}

export interface Report {
  readonly server: string;
  /** Under `--harness`, the harness that has the entry, and the file that it is in. */
  readonly harness?: string;
  readonly file?: string;
  /** The earlier entry with the same launch, whose checks and findings these are. */
  readonly sameAs?: Pick<Report, 'server' | 'harness' | 'file'>;
  readonly command: string | undefined;
  /** Whether there is no error. */
  readonly ok: boolean;
  readonly checks: readonly CheckResult[];
  /** Errors first. */
  readonly findings: readonly Finding[];
}

export interface CheckResult {
  readonly check: Check;
  readonly status: 'ok' | 'skipped' | Fault['severity'];
  readonly summary: string;
}

const MAX_EVIDENCE = 8;

/** Collects the notes and findings for one server. Callers must pass only text that is safe to print. */
export class ReportBuilder {
  command: string | undefined;
  readonly #notes = new Map<Check, string[]>();
  readonly #evidence = new Map<FaultCode, Set<string>>();

  /** Records something that a check found to be correct. */
  addNote(check: Check, text: string): void {
    this.#notes.set(check, [...(this.#notes.get(check) ?? []), text]);
  }

  /** Records a fault. All occurrences of one code are merged into one finding. */
  addFinding(code: FaultCode, evidence?: string): void {
    const seen = this.#evidence.get(code) ?? new Set();
    this.#evidence.set(code, seen);
    if (evidence === undefined || seen.has(evidence)) return;
    seen.add(seen.size < MAX_EVIDENCE ? evidence : '… and more');
  }

  hasFindings(check: Check): boolean {
    return [...this.#evidence.keys()].some((code) => FAULTS[code].check === check);
  }

  build(server: string): Report {
    const all = [...this.#evidence].map(([code, seen]) => ({ code, ...FAULTS[code], evidence: [...seen] }));
    const errors = all.filter(({ severity }) => severity === 'error');
    const findings = [...errors, ...all.filter(({ severity }) => severity === 'warning')];
    const checks = CHECKS.map((check): CheckResult => {
      const notes = this.#notes.get(check);
      const worst = findings.find((finding) => finding.check === check);
      return {
        check,
        status: worst?.severity ?? (notes ? 'ok' : 'skipped'),
        summary: notes?.join(', ') ?? '',
      };
    });
    return { server, command: this.command, ok: errors.length === 0, checks, findings };
  }
}
