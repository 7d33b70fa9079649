import type { FileAction } from '../plan';

// Every word is in lower case. To read another language, add its words here.

const words = (list: string) => list.trim().split(/\s*,\s*/);

export const TASK_WORDS = words(`
  task, subtask, sub-task, tarea, tarefa, tâche, tache, aufgabe, attività, compito, taak, zadanie,
  úkol, uppgift, oppgave, opgave, tehtävä, görev, tugas, nhiệm vụ, задача, задание, завдання,
  任务, 任務, 子任务, タスク, 작업, 태스크`);

export const PHASE_WORDS = words(`
  phase, stage, wave, chunk, part, milestone, batch, sprint, iteration, slice, fase, étape, stufe,
  faza, faz, aşama, etap, tahap, giai đoạn, hito, المرحلة, фаза, этап, етап, 里程碑, 阶段, 階段, フェーズ, 단계`);

/** The words, other than those for a phase, that a heading may use instead of "Task". */
export const STEP_WORDS = words(`
  step, change, fix, commit, pr, paso, passo, etapa, schritt, stap, krok, adım, langkah,
  шаг, крок, bước, 步骤, 步驟, ステップ`);

/** The numbered parts of a section with one of these words in its heading are tasks. */
const WORK_WORDS = words(`
  changes, change, implementation, steps, plan, tasks, order, sequence, fixes, approach, solution,
  work, todo, next, modify, create, roadmap, milestones, cambios, pasos, implementación,
  implementação, workstreams, phases, subtasks, passos, etapas, fases, tareas, tarefas, subtarefas,
  étapes, schritte, implementierungsschritte, umsetzung, stappen, langkah, шаги, кроки, изменения,
  реализация, план, 步骤, 步驟, 實作, 实施, 实现, 改动, 修改, 变更, 変更, 計画, 実装, 手順, 구현, 변경`);

/** The numbered parts under a heading with one of these words are background, not tasks. */
const BACKGROUND_WORDS = words(`
  context, background, overview, summary, goal, goals, problem, problems, analysis, findings, cause,
  causes, current, existing, decision, decisions, principles, considerations, options, alternatives,
  risk, risks, questions, requirements, assumptions, notes, references, future, out of scope,
  non-goals, edge cases, rollback, option, alternative, scenario, example, appendix, challenge,
  installation, usage, troubleshooting,
  背景, 概述, 目标, 现状, 分析, 决策, 风险, 概要`);

/** The checkboxes under one of these headings are acceptance criteria, not tasks. */
export const CRITERIA_WORDS = words(`
  criteria, definition of done, done when, success metrics, criterios, critérios, métricas, remaining work, open questions,
  out of scope, non-goals, qa results, principles, constitution, guidelines, must_haves,
  验收标准, 完成标准, 成功标准, 成功指标, 完了条件, 受け入れ基準`);

/** The checkboxes under one of these headings verify the work. */
export const CHECKING_WORDS = words(`
  verification, verify, validation, test plan, testing, acceptance, review, verificación, verificação,
  验证, 验收, 検証, 검증`);

/** In a step's title or its status, these say that it is finished. */
export const DONE_WORDS = words(`
  done, complete, completed, finished, implemented, shipped, completado, completada, hecho, concluído,
  concluída, terminé, erledigt, abgeschlossen, готово, выполнено, 已完成, 完成, 完了, 実装済み, 완료`);

export const STATUS_LABELS = words(
  'status, estado, statut, статус, 状态, 狀態, 状態, ステータス, 상태',
);

/** Headings that belong to the task above them, whatever their level. */
export const TASK_PART_WORDS = words(`
  step, steps, files, paso, passo, schritt, шаг, 步骤, 步驟, ステップ`);

export const FILES_LABELS = words(`
  files, file, file(s), paths, touches, archivos, archivo, ficheros, arquivos, arquivo, fichiers,
  fichier, dateien, datei, bestanden, pliki, dosyalar, файлы, файл, файли,
  文件, 路径, 檔案, ファイル, 파일`);

/** Words that may stand beside a Files label, as in "Affected files". So may any verb. */
export const FILES_QUALIFIERS = words(`
  to, be, and, or, a, à, in, affected, involved, touched, target, key, main, primary, output, source,
  relevant, related, owned, expected, likely, scope, this, task, list, components, path,
  输出, 涉及, 相关, 目标, 影响, 范围, 清单, 対象, 対象の, 대상, затронутые`);

export const VERBS: Record<FileAction, string[]> = {
  create: words(`
    create, created, creates, new, crear, criar, créer, erstellen, neu, creare, создать, новый,
    створити, 创建, 新建, 新增, 建立, 作成, 新規, 생성, 신규`),
  modify: words(`
    modify, modified, modifies, edit, edited, update, updated, change, changed, extend, rewrite,
    refactor, patch, fix, append, modificar, editar, actualizar, alterar, atualizar, modifier,
    ändern, bearbeiten, modificare, изменить, обновить, переписать, змінити,
    修改, 更新, 编辑, 重写, 変更, 修正, 編集, 수정, 변경`),
  delete: words(`
    delete, deleted, remove, removed, eliminar, borrar, remover, excluir, supprimer, löschen,
    удалить, видалити, 删除, 刪除, 移除, 削除, 삭제`),
  test: words('test, tests, prueba, teste, тест, тесты, 测试, 測試, テスト, 테스트'),
  write: words(`
    add, added, write, rename, renamed, move, moved, copy, replace, generate, regenerate, implement,
    renombrar, mover, renommer, umbenennen, добавить, переименовать, переместить,
    重命名, 移动, 移動, 追加, 이동, 추가`),
  read: words(`
    read, reads, read-only, readonly, verify, reference, references, ref, refer, review, inspect,
    check, see, consult, examine, audit, study, run, use, uses, reuse, context, unchanged, keep,
    leer, verificar, referencia, referência, ler, lire, vérifier, référence, lesen, prüfen, referenz,
    прочитать, читать, проверить, справка, 读取, 阅读, 只读, 参考, 參考, 验证, 检查, 查看,
    参照, 調査, 確認, 検証, 읽기, 참조, 참고, 확인`),
};

/** Before a verb, these turn it into a read: "Do not modify", "No changes". */
export const NEGATIONS = words(`no, not, never, don't, не, 不`);

/** Bullets in a Files list that are about something else. */
export const REMARK_LABELS = words('note, notes, why, reason, warning, expected, 注意, 说明, 备注');

/** Under these labels, anything that is not "none" must name a task. */
export const STRICT_DEPENDENCY_LABELS = words('depends_on, depends-on, dependson');

/** Under these labels, a line may list packages instead of tasks. */
export const LOOSE_DEPENDENCY_LABELS = words(`
  depends on, depends, depend on, dependencies, dependency, deps, blocked by, blocked_by, blocked-by,
  prerequisites, prerequisite, requires, depende de, dependencias, dependências, dépend de,
  dépendances, abhängigkeiten, abhängig von, dipende da, зависит от, зависимости,
  依赖, 依赖关系, 依赖于, 前置依赖, 前置任务, 依賴, 依存, 依存関係, 依存タスク, 의존성, 의존, 선행 작업`);

export const NONE_WORDS = words(`
  none, no, nothing, n/a, nil, null, ninguna, ninguno, nenhum, nenhuma, aucun, aucune, keine,
  nessuno, nessuna, нет, немає, 无, 無, なし, 없음`);

export const ALL_EARLIER_PHRASES = words(`
  all previous, all prior, all preceding, all earlier, all above, all of the above, all the above,
  all tasks, all other, everything above, все предыдущие, 所有前置, 所有任务, 全タスク`);

export const PREVIOUS_TASK_PHRASES = words('previous task, the previous task, prior task');

export const JOINING_WORDS = words(
  'and, or, plus, then, y, e, et, und, og, och, ou, и, или, 和, 与, 及, 或, と, 및',
);

export const RANGE_WORDS = words('through, thru, to, bis, 至, 到');

export const EXECUTION_MODE_TITLES = words('execution mode, execution_mode, execution-mode');

/** Every agent receives a section that has one of these words in its heading. */
export const SHARED_SECTION_WORDS = words(`
  constraints, conventions, ground rules, global rules, rules, guidelines, invariants, guardrails,
  principles, shared context, shared contract, non-goals, out of scope, notes, restricciones,
  restrições, contraintes, ограничения, 约束, 注意事项, 制約, 注意事項, 제약`);

/** Well-known file names that have no extension. These are case-sensitive. */
export const BARE_FILE_NAMES = words(`
  Makefile, Dockerfile, Containerfile, Gemfile, Rakefile, Procfile, Justfile, justfile, Jenkinsfile,
  Vagrantfile, Brewfile, Podfile, Pipfile, Caddyfile, LICENSE, NOTICE, CODEOWNERS`);

/** The extensions that make a word in prose a file name, so that `user.name` is not one. */
export const FILE_EXTENSIONS = words(`
  ts, tsx, mts, cts, js, jsx, mjs, cjs, json, jsonc, md, mdx, rst, txt, yaml, yml, toml, ini, cfg, conf,
  lock, xml, html, css, scss, less, vue, svelte, astro, py, pyi, ipynb, rb, go, mod, sum, rs, java, kt,
  kts, gradle, swift, plist, c, h, cc, cpp, hpp, cs, csproj, sln, php, ex, exs, dart, lua, sh, bash, ps1,
  bat, sql, prisma, graphql, proto, tf, csv, svg, png, properties, example`);

/** Products that are spelled like a file. */
export const PRODUCT_NAMES = words(`
  node.js, next.js, nuxt.js, vue.js, react.js, express.js, nest.js, three.js, d3.js, chart.js,
  auth.js, nextauth.js, alpine.js, pdf.js, transformers.js`);

/** In running text, the path after one of these is only consulted. */
export const CITING_WORDS = words(`
  per, see, like, following, follow, against, using, mirror, mirrors, mirroring, matching, matches,
  cf., reference, ref, via, run, running, load, loads, loading, reads, reading, 加载, 读取, 参考`);

/** The line that closes a Spec Kit phase. It belongs to no task. */
export const CHECKPOINT_WORDS = words('checkpoint, 检查点, チェックポイント, 체크포인트');

/** Kiro ends each task with the requirements that it meets. */
export const REQUIREMENTS_LABELS = words(
  'requirements, requirement, requisitos, 需求, 要件, 요구사항',
);

/** A title with one of these announces a plan. */
export const PLAN_TITLE_WORDS = words(`
  plan, plano, piano, tasks, tareas, tarefas, план, 计划, 計畫, 計画, 任务, タスク, 계획`);

/** A heading that is one of these belongs to a lesson or a README, whose tasks are for people. */
export const OTHER_DOCUMENT_WORDS = words(`
  lab, exercise, exercises, tutorial, homework, assignment, lesson, workshop, quickstart, course,
  quiz, exam, challenge, dataset, datasets, citation, installation, license, licence, contributing,
  getting started, changelog, faq`);

/** "None, except Task 2" is not none. */
export const EXCEPTING_WORDS = words('except, beyond, besides, other than, apart from, but needs');

/** In a dependency line, the tasks named after one of these are not needed. */
export const DISCLAIMING_WORDS = words(`
  not, no, independent, independently, parallel, alongside, blocks, unblocks, before, unlike,
  used by, needed by, consumed by, 不依赖, 并行`);

/** May stand before the task word: "Optional Task 7". */
export const TASK_QUALIFIERS = words('new, optional, bonus, extra, additional, final, follow-up');

/** "Task 2 results" reports on a task, and is not one. */
export const REPORT_WORDS = words(`
  notes, result, results, status, summary, complete, completed, done, review, report, verification,
  checklist, acceptance, details, findings`);

/** Under a heading with one of these words, a second "Task 2" amends the first. */
export const AMENDMENT_WORDS = words(`
  refinements, amendments, addendum, addenda, errata, corrections, revisions, execution log,
  progress log, execution notes, implementation notes, review notes`);

/** Scripts written without spaces, where a word needs no boundary. */
const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}';
const IS_UNSPACED = new RegExp(`[${UNSPACED}]`, 'u');

const escape = (word: string) => word.replace(/[.*+?^${}()|[\]\\/]/g, '\\$&');

/** A pattern for any of the words, with accents composed or not, and the longest first. */
export function anyOf(words: string[]): string {
  const spellings = new Set(words.flatMap((word) => [word, word.normalize('NFD')]));
  const longestFirst = [...spellings].sort((a, b) => b.length - a.length);
  return `(?:${longestFirst.map(escape).join('|')})`;
}

/** As `anyOf`, but never part of a longer word. */
export function wholeWord(words: string[]): string {
  const letter = '[\\w\\u00c0-\\u052f]';
  const unspaced = words.filter((word) => IS_UNSPACED.test(word));
  const spaced = words.filter((word) => !IS_UNSPACED.test(word));
  const bounded = `(?<!${letter})${anyOf(spaced)}(?!${letter})`;
  return unspaced.length > 0 ? `(?:${bounded}|${anyOf(unspaced)})` : bounded;
}

/** Strips a line of Markdown down to its plain text. */
export const plainText = (markdown: string) =>
  markdown
    .replace(/\[([^[\]]*)\]\([^()]*\)/g, '$1')
    .replace(/`([^`]*)`|\*{2,}|~~|(?<!\S)[*_](?=[^\s_.])|(?<=[^\s_./])[*_](?!\S)/g, '$1')
    .replace(/\s+/g, ' ')
    .trim();

export const STEP_OR_PHASE = anyOf([...STEP_WORDS, ...PHASE_WORDS]);

const WORK = new RegExp(wholeWord(WORK_WORDS), 'i');
const BACKGROUND = new RegExp(wholeWord([...BACKGROUND_WORDS, ...CHECKING_WORDS]), 'i');

/**
 * Whether a section is background, like "Design decisions" or "Verification steps", whose numbered
 * parts are not tasks.
 */
export const isBackgroundTitle = (title: string) =>
  BACKGROUND.test(title.replace(/ \(.*/, '')) && !/phases|milestones|stages|roadmap/i.test(title);

export const isWorkTitle = (title: string) => WORK.test(title) && !isBackgroundTitle(title);
