import { Fault } from '../../protocol/outcomes.ts';
import type { ReviewResult } from '../../protocol/review.ts';
import type { ReviewRequest } from './request.ts';

export async function review(_request: ReviewRequest): Promise<ReviewResult> {
  throw new Fault('internal', 'The review is not built yet.');
}
