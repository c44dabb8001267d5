// The JSON that the server sends, as far as the page reads it.

type Child = Tree | string | number | null | undefined | false | Child[];
interface Tree {
  tag: string;
  props: Record<string, any>;
  children: Child[] | (() => Child);
}
type Tone = "good" | "bad" | "note" | "live" | "plain";

interface Fault {
  cause: string;
  cure: string;
}
interface Usage {
  input_tokens: number;
  output_tokens: number;
  cost_usd: number | null;
  estimated?: boolean;
  incomplete?: boolean;
}
type Spending = Record<string, Usage>;
interface Goal {
  id: string;
  text: string;
  mode: string;
}
interface Milestone {
  title: string;
  done: boolean;
  tasks: number;
  tasks_done: number;
}
interface Line {
  number: number;
  at: string;
  round: string | null;
  tone: string;
  label: string;
  text: string;
}

interface Task {
  id: string;
  title: string;
  criteria: string[];
  checks: string[];
  owns: string[];
  changes_tests: string[];
  after: string[];
  category: string;
  stakes: string;
  priority: string;
  milestone: string | null;
  details?: string;
  prediction: string | null;
}
interface TaskView extends Task {
  state: string;
  reason: string | null;
  last_round: string | null;
  interrupted: boolean;
  reverted: boolean;
  cost: string | null;
  next: string;
}
interface Amendment {
  owns: string[];
  changes_tests: string[];
}
type Pending = { id: string; task: string | null; reason?: string } & (
  | { kind: "authority"; class: string; action: string }
  | ({ kind: "amendment" } & Amendment)
  | { kind: "review"; round: string; category: string }
  | { kind: "question"; text: string }
  | { kind: "plan" }
  | { kind: "remote"; name: string; url: string }
  | { kind: "host"; host: string }
  | { kind: "setting"; key: string; values: string[] }
);

interface Lane {
  round: string | null;
  title: string | null;
  attempt: number;
  stage: string;
  role: string | null;
  player: string | null;
  since: string;
  activity: string | null;
  wait: { until: string; why: string } | null;
}
interface Run {
  started: string;
  ended: string | null;
  max_rounds: number | null;
  max_cost_usd: number | null;
  max_seconds: number | null;
  max_tokens: number;
  daily: boolean;
  estimated: boolean;
  usage: Usage;
  rounds: number;
  paused: string | null;
  paused_seconds: number;
  lanes: Lane[];
  workers: WorkerStatus[] | null;
}
interface WorkerStatus {
  name: string;
  jobs: number;
  doing: string[];
}
interface Try {
  agent: string;
  cost_usd: number | null;
  attempt: Attempt;
  chosen: string | null;
}
interface Status {
  name: string;
  state: "idle" | "running" | "paused" | "interrupted" | "unknown";
  branch: string | null;
  goal: Goal | null;
  proven: Goal | null;
  awaits_shipping: boolean;
  plan_approved: boolean;
  plan: PlanStatus | null;
  reverted: Goal | null;
  goal_cost: string | null;
  messages: string[];
  cost: string;
  scores: number[];
  milestones: Milestone[];
  run: Run | null;
  rounds: number;
  latest: RoundSummary[];
  tasks: TaskView[];
  pending: Pending[];
  outcome: string | null;
  unpushed: string | null;
  obstacle: { cause: string; cure: string } | null;
  spending: Spending;
  cost_usd: number;
  next: string;
}

interface RoundSummary {
  id: string;
  task: string;
  title: string;
  verdict: string;
  state: string;
  cost: string;
  continues: string[];
  reason: string | null;
  ran: string;
  attempts: number;
  checkpoint: string | null;
  at: string;
  cost_usd: number | null;
}
interface RoundDetail extends RoundSummary {
  started: string;
  spec: Task;
  base: string;
  history: Attempt[];
  tries: Try[];
  objections: Finding[][];
  refused_hosts: string[];
  spending: Spending;
  contexts: RoleContext[];
  prompts: string[];
}
interface Finding {
  rule: string;
  subject: string;
  message: string;
}
interface CheckResult {
  command: string;
  required: boolean;
  status: string;
  at_base: string | null;
  flaky: string[];
  tests: { passed: number; failed: number; skipped: number } | null;
  output: string;
  failed_before?: number;
  no_evidence?: string;
}
interface Gate {
  files: string[];
  checks: CheckResult[];
  findings: Finding[];
  notes: string[];
  high_stakes: string[];
}
interface Judgment {
  verdict: string;
  findings: string[];
  criteria: { id: string; status: string; evidence: string }[];
}
interface Attempt {
  candidate: string | null;
  gate: Gate | null;
  amendment: Amendment | null;
  challenge: string[] | null;
  judgment: Judgment | null;
}
interface ContextItem {
  id: string;
  provenance: string;
  reason: string;
  tokens: number;
}
interface RoleContext {
  role: string;
  attempt: number;
  budget: number;
  given: ContextItem[];
  left_out: ContextItem[];
}

interface Entry {
  id: string;
  text: string;
  kind: string;
  status: string;
  tier: string;
  weight: number;
  origin: string;
  evidence: string[];
  paths: string[];
  stale: boolean;
  shown: number;
  helped: number;
  why: string;
}
interface Rule {
  id: string;
  harness_rule: string;
  trigger: string;
  preferred_behavior: string;
  failure_avoided: string;
  verification_cue: string;
  scope: string | null;
  scope_value: string | null;
  authority: string | null;
  confirmed: boolean;
}
interface Trust {
  category: string;
  level: string;
  approvals_needed: number;
  why: string;
  events: { at: string; event: string; round: string }[];
}
interface Stretch {
  until: string;
  rounds: number;
  landed: number;
  first_attempt: number;
  priced: number;
  cost_usd: number;
}
interface Scoring {
  scores: Record<string, number>;
  reason: string;
  next: Goal | null;
}
interface Trends {
  stretches: Stretch[];
  scores: Scoring[];
}

type Prose = string | { tag: string; children: Prose[] };
interface PlanPage {
  edition: string;
  blocks: { last_line: number; notes: [number, string][]; prose: Prose }[];
}

interface PlanStatus {
  state: string;
  next: string;
}

interface Remark {
  kind: "refused" | "changed-test" | "not-run" | "note";
  lines: [number, number] | null;
  text: string;
}

interface ReviewedFile {
  path: string;
  renamed_from: string | null;
  lines: [number, number] | null;
  remarks: Remark[];
}

interface Review {
  files: ReviewedFile[];
  note: string | null;
}

interface FileDiff {
  header: string[];
  lines: string[];
  is_cut: boolean;
  command: string;
}

interface LineComment {
  path: string;
  line: number;
  is_removed: boolean;
  text: string;
}
