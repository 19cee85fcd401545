// What Spark's driver prints, and the few lines of it that a user needs.
import { SengiError } from '../../base/errors.js';
import { nodeDisk } from '../../disk/node-disk.js';
import { appendTo } from '../history/files.js';
import { LOG_CHARS } from '../protocol.js';
import type { SparkOptions } from './spark-submit.js';

const SHOWN_LINES = 6;
const NO_EXECUTORS = 'Initial job has not accepted any resources';

/** The glue marks so a fault of an executor's machine. */
const EXECUTOR_FAULT = /ExecutorFault: (.*)/;
const IS_ABOUT_NODE = /cannot be started|SyntaxError|TypeError/;

/** A stack frame of Java or Python, or a line of routine logging. */
const NOISE = /^\s|^$|^Traceback| (INFO|WARN) |^WARNING|^Using Spark|^py4j/;

export class SparkLog {
  private tail = '';
  private hasNoticedWait = false;

  constructor(private readonly options: SparkOptions) {
    if (options.logFile !== undefined) nodeDisk.open(options.logFile, 'ensure').close(); // A log file that cannot be written is refused before Spark starts.
  }

  add(text: string): void {
    if (this.options.logFile !== undefined) appendTo(this.options.logFile, Buffer.from(text));
    this.tail = (this.tail + text).slice(-LOG_CHARS);
    if (this.hasNoticedWait || !text.includes(NO_EXECUTORS)) return;
    this.hasNoticedWait = true;
    this.options.onNotice('waiting for Spark to find executors with enough free cores and memory');
  }

  endError(how: string): SengiError {
    return this.errorOf(`spark-submit ${how}`, linesOf(this.tail).slice(-SHOWN_LINES));
  }

  /** `text` is the exception that ended a Spark job. */
  stageError(text: string): SengiError {
    const fault = EXECUTOR_FAULT.exec(text)?.[1];
    if (fault) {
      const remedy = 'Executors need Node.js 20 or newer: on their PATH, or named by spark.executorEnv.SENGI_NODE.';
      return new SengiError('SPARK_FAILED', fault, IS_ABOUT_NODE.test(fault) ? { remedy } : {});
    }
    const error = this.errorOf('Spark gave up', linesOf(text).slice(0, SHOWN_LINES));
    if (!text.includes('spark.driver.maxResultSize')) return error;
    return new SengiError(error.code, error.message, {
      remedy: 'Write the output to a directory, or raise that setting.',
    });
  }

  private errorOf(headline: string, lines: readonly string[]): SengiError {
    const { logFile } = this.options;
    const message = [headline, ...lines.map((line) => `  ${line.slice(0, 500)}`)].join('\n');
    const remedy = logFile === undefined ? "Add --spark-log FILE to keep Spark's whole log." : `See ${logFile}.`;
    return new SengiError('SPARK_FAILED', message, { remedy });
  }
}

const linesOf = (text: string): string[] => [...new Set(text.split('\n').filter((line) => !NOISE.test(line)))];
