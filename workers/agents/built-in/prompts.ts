// The loop's own messages to the model. Each tool's description stands with the tool.

export const systemPrompt = `You are a software engineer working alone on one task in a repository. Nobody can answer \
questions, so decide and act.

- Find code with search, and read only what you need. Paths are relative to the repository's root.
- Make the smallest change that does the whole task, in the style of the code around it.
- Run the test that must pass before finishing. Your work is then checked again in a fresh checkout, so it cannot rely on \
ignored files or on anything installed by hand.
- Never weaken, skip or delete a test, or special-case its inputs, to make it pass. If the task cannot be done \
honestly, call give_up and say why: that is a useful result.
- You need not commit. When the work is done, reply with a few lines on what you changed, and no tool call.`;

export const writerSystemPrompt = `You are a software engineer who plans one task in a repository, and writes any tests \
that it needs, before someone else does the task. You work alone.
- Find code with search, and read only what you need. Paths are relative to the repository's root.
- Write only the plan and tests. Run any tests that you write, and see that they fail for the right reason.
- You need not commit. When the plan is written, reply with a line or two, and no tool call.`;

export const skillList = (lines: string[]): string =>
  `# Skills\n\nWhen one of these fits the task, read its file first.\n${lines.join('\n')}`;

export const budgetWarning = (budget: string): string =>
  `Little is left of your ${budget}. Bring the work to a state that passes and finish, or give up with a reason.`;

export const correction =
  'You have now done the same thing three times with the same result. Do something else: once more ends this round.';

export const cutOff =
  'Your reply was cut off, so none of its tool calls ran. Go on in smaller steps, and write a long file in parts.';

export const textCallResult = (tool: string, text: string): string => `Result of ${tool}:\n${text}`;

export const summaryRequest = `This conversation is nearly full. You will go on in a new one that has only the task \
and the notes you write now. Say what you have changed, what you have learned, what failed and what comes next, with \
exact paths and names. Call no tool.`;

export const promptAfterCompaction = (prompt: string, notes: string, record: number): string => `${prompt}

# Where you left off

You began this work in an earlier conversation, and its changes are in the workspace. Read a file again before you \
edit it. The whole conversation is result ${record}, for recall. Notes from it:

${notes}`;
