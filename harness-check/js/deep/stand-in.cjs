// Takes the place of a program on Windows, which has no shell that prints any text as it is.
const { STAND_IN_OUTPUT = "", STAND_IN_ERROR = "", STAND_IN_EXIT } = process.env;
process.stdout.write(STAND_IN_OUTPUT);
process.stderr.write(STAND_IN_ERROR);
if (STAND_IN_EXIT === undefined) setTimeout(() => {}, 600_000);
else process.exitCode = Number(STAND_IN_EXIT);
