import { setUp, type InitOptions } from '../set-up';

export default function init(options: InitOptions) {
  return setUp(process.cwd(), options);
}
