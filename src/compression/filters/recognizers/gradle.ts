import { forEachYielding } from "../../../utils/yielding.ts";
import type { LineBuffer } from "../line-buffer.ts";
import type { Recognizer } from "../recognizer.ts";

/** Groups: project path, task name. */
const TASK_PATTERN = /^(?:> Task )?((?::[^\s:]+)*):([^\s:]+)(?: (?:UP-TO-DATE|NO-SOURCE|SKIPPED|FROM-CACHE))?$/;
/** Tasks of the Java, Kotlin and Android plugins that only prepare the input of another task. */
const PREREQUISITE_TASK_PATTERN =
  /^(?:(?:compile|process|generate|merge|pre|extract|package|map|parse|create|write|dex|desugar|strip|javaPre|kapt|ksp|bundleLib)[A-Z]|check\w+(?:Metadata|Classes|Errors)$|(?:\w+C|c)lasses$|jar$|pluginDescriptors$)/;

const CAMEL_CASE_BOUNDARY_PATTERN = /(?=[A-Z])/;

/** Gradle accepts a prefix of each word of a task name, such as `cTJ` for `compileTestJava`. */
function matchesTaskName(argument: string, task: string): boolean {
  const taskWords = task.split(CAMEL_CASE_BOUNDARY_PATTERN);
  return argument.split(CAMEL_CASE_BOUNDARY_PATTERN).every((prefix, index) => taskWords[index]?.startsWith(prefix));
}

/**
 * Removes a prerequisite task without output if the command does not name it and a later task of its project is listed.
 * The outcome of any other task, such as `NO-SOURCE` or `UP-TO-DATE`, is the only evidence that it did not run.
 */
async function removePrerequisiteTasks(buffer: LineBuffer): Promise<void> {
  const projectsWithLaterTask = new Set<string>();
  const commandWords = [...new Set(buffer.command.match(/(?<![\w./-])[a-z]\w*/g))];
  let nextText = "";
  await forEachYielding(buffer.lines.toReversed(), (line) => {
    const [, project, task = ""] = TASK_PATTERN.exec(line.text.replace(/ FAILED$/, "")) ?? [];
    const hasOutput = line.text.endsWith(" FAILED") || !/^(?:> Task :|:\w|$)/.test(nextText);
    nextText = line.text;
    if (project === undefined) return;
    const isPrerequisite = projectsWithLaterTask.has(project) && PREREQUISITE_TASK_PATTERN.test(task);
    if (isPrerequisite && !hasOutput && !commandWords.some((word) => matchesTaskName(word, task))) {
      buffer.markRemoved(line, "progress");
    }
    projectsWithLaterTask.add(project);
  });
}

export const gradle: Recognizer = {
  signature: /> Task :\S|BUILD (?:SUCCESSFUL|FAILED) in \d/,
  capturedOutput: [{ from: / STANDARD_(?:OUT|ERROR)$/, until: /^$/ }],
  preprocess: removePrerequisiteTasks,
  remove: {
    passing: [/^(?=.* > )\S.* PASSED$/],
    progress: [
      { line: /^(?=.* > )(\S.*) STARTED$/, repeatedBy: /^(\S.*) (?:PASSED|FAILED|SKIPPED)$/ },
      /^(?:Starting a Gradle Daemon|To honour the JVM settings for this build|Daemon will be stopped at the end)/,
    ],
    boilerplate: [
      /^(?:\* Try:$|(?:> )?Run with --\w+ |> Get more help at |\* Get more help at |You can use '--warning-mode all' |For more on this, please refer to )/,
      /^(?:Here are the highlights of this release:$|For more details see https:\/\/docs\.gradle\.org|Consider enabling configuration cache )/,
      { line: /^ - /, within: { from: /^Here are the highlights of this release:$/, until: /^$/ } },
    ],
  },
};
