/** Whether a child gets a session of its own. On Windows that would open a console window. */
export const OWN_GROUP = process.platform !== 'win32';
