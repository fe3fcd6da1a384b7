/** A vitest reporter that ends the output with one line, `N passed, N failed, N skipped`, for programs to read. */
export default class TallyReporter {
  onTestRunEnd(modules, unhandledErrors) {
    const count = (state) => modules.reduce((sum, module) => sum + [...module.children.allTests(state)].length, 0);
    // A file that cannot be loaded, or whose hook throws, has no failed test to show for it.
    const broken = modules.filter((module) => !module.ok() && [...module.children.allTests('failed')].length === 0);
    const failed = count('failed') + broken.length + unhandledErrors.length;
    console.log(`${count('passed')} passed, ${failed} failed, ${count('skipped')} skipped`);
  }
}
