export { type BoundTopic, bindTopic } from './bind-topic.ts';
export { readSplit, type TopicSplit } from './read-split.ts';
export { TopicWriter } from './topic-writer.ts';
