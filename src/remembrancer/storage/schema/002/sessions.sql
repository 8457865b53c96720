-- A coding briefing reads a project's most needed memories, and its MEMORY.md, without sorting the whole project.
CREATE INDEX memories_for_briefing ON memories (user_id, namespace, status, project, (need + importance / 2), updated_at)
WHERE need + importance / 2 >= 0;
CREATE INDEX memories_memory_files ON memories (user_id, namespace, status, project, (need + importance / 2), updated_at)
WHERE replace(metadata, 'MEMORY.md"', '') <> metadata;
