// Every thread of a job imports its plug-ins, which is how the faults get to the workers.
import { makeFilesFaulty } from './faulty-files.ts';
import { makeWorkerFaulty } from './faulty-workers.ts';

makeFilesFaulty();
makeWorkerFaulty();

export default {};
